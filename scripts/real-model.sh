#!/usr/bin/env bash
# Runs the operator's browser test and the shipped cases against SmolLM2-1.7B-Instruct behind llama.cpp, on loopback.
# The first run downloads the model (3.4 GB). Arguments select the steps: `market`, `eval` or both.
set -euo pipefail
source "$(dirname "$0")/env.sh"
cd "$CONSTRUE_ROOT"

model=HuggingFaceTB/SmolLM2-1.7B-Instruct
revision=31b70e2e869a7173562077fd711b654946d38674
model_directory="$CONSTRUE_CACHE/real-model-$revision"
port=${CONSTRUE_TEST_MODEL_PORT:-8099}
steps=${*:-market eval}
trap 'kill $(jobs -p) 2>/dev/null' EXIT

wait_for_endpoint() {
  curl --silent --fail --output /dev/null --retry 60 --retry-delay 1 --retry-all-errors "http://127.0.0.1:$port$1"
}

if [[ ! -e "$model_directory/model.gguf" ]]; then
  micromamba create --yes --quiet --prefix "$model_directory/tools" --channel conda-forge 'llama.cpp=9222=cpu*' 'ollama=0.24.0=cpu*'
  for file in config.json generation_config.json model.safetensors special_tokens_map.json tokenizer{,_config}.json; do
    curl --silent --show-error --fail --location --create-dirs --output "$model_directory/weights/$file" \
      "${HF_ENDPOINT:-https://huggingface.co}/$model/resolve/$revision/$file"
  done
  # llama.cpp's own converter needs PyTorch. Ollama's writes the same format.
  ollama() { HOME=$model_directory OLLAMA_HOST=127.0.0.1:$port OLLAMA_NO_CLOUD=1 exec "$model_directory/tools/bin/ollama" "$@"; }
  ollama serve &>"$model_directory/ollama.log" &
  ollama_pid=$!
  wait_for_endpoint /
  echo "FROM $model_directory/weights" >"$model_directory/Modelfile"
  (ollama create converted --file "$model_directory/Modelfile" &>>"$model_directory/ollama.log")
  mv "$(ls -S "$model_directory"/.ollama/models/blobs/* | head -1)" "$model_directory/model.gguf"
  kill "$ollama_pid"
  wait "$ollama_pid" || true
fi

"$model_directory/tools/bin/llama-server" --model "$model_directory/model.gguf" --host 127.0.0.1 --port "$port" \
  --ctx-size 8192 --parallel 1 --chat-template chatml \
  --override-kv tokenizer.ggml.pre=str:smollm &>"$model_directory/server.log" &
wait_for_endpoint /health

url=http://127.0.0.1:$port/v1
# The server answers one request at a time, and a panel sends three.
export CONSTRUE_MODEL_TIMEOUT=1800
if [[ $steps == *market* ]]; then
  CONSTRUE_BIN=target/release/construe CONSTRUE_TEST_MODEL_URL=$url playwright test operator
fi
if [[ $steps == *eval* ]]; then
  target/release/construe framework eval weight-of-evidence-v2 cases --held-out --repeats 1 --jobs 1 \
    --model-url "$url" --model "$model" --constrained --out target/eval.html
fi
