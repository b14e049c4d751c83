import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { json } from "node:stream/consumers";
import { deflateSync } from "node:zlib";

export interface MockPage {
  status?: number;
  headers: Record<string, string>;
  body?: string | Buffer;
}

interface Message {
  role: string;
  content: string | null;
  tool_calls?: { function: { name: string; arguments: string } }[];
}

interface ChatRequest {
  messages: Message[];
  tools?: { function: { name: string } }[];
}

/** A one-page PDF with a compressed content stream. */
export function buildPdf(text: string): Buffer {
  const stream = deflateSync(`BT /F1 12 Tf 72 720 Td (${text}) Tj ET`).toString("latin1");
  const objects = [
    "<</Type/Catalog/Pages 2 0 R>>",
    "<</Type/Pages/Kids[3 0 R]/Count 1>>",
    "<</Type/Page/Parent 2 0 R/MediaBox[0 0 612 792]/Contents 4 0 R/Resources<</Font<</F1 5 0 R>>>>>>",
    `<</Length ${stream.length}/Filter/FlateDecode>>\nstream\n${stream}\nendstream`,
    "<</Type/Font/Subtype/Type1/BaseFont/Helvetica/Encoding/WinAnsiEncoding>>",
  ];
  let [file, offsets] = ["%PDF-1.4\n", ""];
  for (const [index, body] of objects.entries()) {
    offsets += `${`${file.length}`.padStart(10, "0")} 00000 n \n`;
    file += `${index + 1} 0 obj\n${body}\nendobj\n`;
  }
  const trailer = `trailer\n<</Size 6/Root 1 0 R>>\nstartxref\n${file.length}\n%%EOF\n`;
  return Buffer.from(`${file}xref\n0 6\n0000000000 65535 f \n${offsets}${trailer}`, "latin1");
}

/**
 * Serves `pages`, keyed by `HOST/PATH`, as a source mirror, and a mock model under `/v1`. The model knows only what
 * its prompts show it: it follows links until a line holds `figure`, and rules Yes on that line.
 */
export async function startMockServer(pages: Record<string, MockPage>, figure: string) {
  const server = createServer(async (request, response) => {
    if (request.method === "POST") {
      const message = buildMessage((await json(request)) as ChatRequest, figure);
      const choice = { index: 0, finish_reason: message.tool_calls ? "tool_calls" : "stop", message };
      response.writeHead(200, { "content-type": "application/json" }).end(JSON.stringify({ choices: [choice] }));
      return;
    }
    const pageKey = decodeURI(request.url ?? "").replace(/^\/|\/$/g, "");
    const page = pageKey ? pages[pageKey] : { headers: { "content-type": "text/plain" }, body: "" };
    response.writeHead(page ? (page.status ?? 200) : 404, page?.headers).end(page?.body);
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  return {
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}`,
    [Symbol.dispose]: () => server.close().closeAllConnections(),
  };
}

function buildMessage({ messages, tools = [] }: ChatRequest, figure: string): Message {
  const getText = (...roles: string[]) =>
    messages.flatMap(({ role, content }) => (roles.includes(role) ? [content] : [])).join("\n");
  const [prompt, results] = [getText("user"), getText("tool")];
  const calls = messages.flatMap((message) => message.tool_calls ?? []).map((call) => call.function);
  const findUrls = (text: string) => text.match(/^https:\/\/[^\s<>]+/gm) ?? [];
  const line = `${prompt}\n${results}`.split("\n").find((text) => text.includes(figure));
  const subject = prompt.match(/<subjects>\n(.*)/)?.[1];
  const callTool = (name: string, input: object): Message => {
    const call = { id: `call${calls.length}`, type: "function", function: { name, arguments: JSON.stringify(input) } };
    return { role: "assistant", content: null, tool_calls: [call] };
  };

  if (tools.some((tool) => tool.function.name === "report")) {
    if (!line && calls.length === 0) return callTool("view", { format: "links", part: 1 });
    return callTool("report", { passages: line ? [line] : [], links: findUrls(results), summary: "Read." });
  }
  if (tools.length > 0) {
    const passage = results.match(/^p\d+\b/m)?.[0];
    if (passage) return callTool("resolve", { entries: [{ passage, subject, tier: 1 }], reasoning: "Mock model." });
    const url = findUrls(`${prompt}\n${results}`).find(
      (url) => !calls.some((call) => call.arguments.includes(`"${url}"`)),
    );
    return callTool("scrape", { url, goal: "Punctuality" });
  }
  const answer = {
    outcome: 1,
    confidence_bps: 9600,
    driving_tier: 1,
    subject_ref: subject,
    citations: [`dossier://${line?.split(" | ")[0]}`],
    rationale: "Mock model: the published figure is over the threshold.",
    quote: line?.split(".example | ")[1],
  };
  const content = `The figure {is} clear.\n</think>\n\nMy ruling:\n\`\`\`json\n${JSON.stringify(answer)}\n\`\`\`\nI hope that helps.`;
  return { role: "assistant", content };
}
