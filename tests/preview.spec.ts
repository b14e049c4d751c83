import { once } from "node:events";
import { createServer, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import { json } from "node:stream/consumers";
import { type App, expect, test } from "./support";
import { CreateForm } from "./support/create";

const API_KEY = "sk-made-up-0123456789";
const EVIDENCE = "Pedri played 92% of league minutes.";

interface ChatRequest {
  model: string;
  messages: { content: string }[];
}
type Handler = (response: ServerResponse, request: ChatRequest) => void;

/** A model server that answers with its current `handler`, and records each POST. */
async function startModelServer(handler: Handler) {
  const state = { handler, requests: [] as { path?: string; authorization?: string; body: ChatRequest }[] };
  const server = createServer(async (request, response) => {
    response.setHeader("access-control-allow-origin", "*");
    response.setHeader("access-control-allow-headers", "authorization, content-type");
    if (request.method !== "POST") return void response.end();
    const body = (await json(request)) as ChatRequest;
    state.requests.push({ path: request.url, authorization: request.headers.authorization, body });
    state.handler(response, body);
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  return Object.assign(state, {
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}/v1`,
    [Symbol.dispose]: () => server.close().closeAllConnections(),
  });
}

function sendAnswer(response: ServerResponse, answer: object): void {
  response.end(JSON.stringify({ choices: [{ finish_reason: "stop", message: { content: JSON.stringify(answer) } }] }));
}

function buildVerdict(changes: object = {}): object {
  const basis = { driving_tier: 1, subject_ref: "Pedri", citations: ["dossier://e1"], quote: "92% of league minutes" };
  return { outcome: 1, confidence_bps: 9000, rationale: "He <b>played</b> most.", ...basis, ...changes };
}

async function openPreview(app: App, endpoint?: string) {
  const dialog = app.page.getByRole("dialog", { name: "Try the judge" });
  const getField = (label: string) =>
    dialog.getByLabel(label, { exact: true }).and(dialog.page().locator("input, textarea"));
  await app.getButton("Try the judge").click();
  if (endpoint) {
    await app.getButton("Your own model").click();
    await getField("Endpoint").fill(endpoint);
    await getField("Model").fill("test-model");
    await getField("API key").fill(API_KEY);
  }
  return { dialog, getField, result: dialog.getByRole("region", { name: "Preview result" }) };
}

test("a draft's what-if goes through the real prompts, harness and panel rule, and the key is not kept", async ({
  app,
  page,
}) => {
  const answers = [
    ...[{ quote: "an invented passage" }, {}, { confidence_bps: 8000 }, { driving_tier: 3 }],
    ...[{}, { outcome: 0 }, {}],
  ];
  using server = await startModelServer((response) => sendAnswer(response, buildVerdict(answers.shift())));
  const observedTexts: string[] = [];
  page.on("console", (message) => observedTexts.push(message.text()));
  page.on("request", (request) => {
    observedTexts.push(request.url(), request.postData() ?? "");
    if (!request.url().startsWith(server.url)) observedTexts.push(JSON.stringify(request.headers()));
  });
  await app.open("/create");
  await new CreateForm(app).fill();
  const reviewedPrompt = (await page.locator(".prompt pre").first().textContent()) ?? "";
  const { dialog, getField, result } = await openPreview(app, server.url);
  await getField("Evidence 1").fill("a".repeat(300));
  await app.getButton("Ask three judges").click();
  await expect(dialog.getByRole("alert")).toContainText("Evidence 1: An entry is too long");
  await getField("Evidence 1").fill(EVIDENCE);
  await app.getButton("Ask three judges").click();

  await expect(result).toContainText("Yes, 78.33% confident");
  await expect(result.getByRole("listitem")).toContainText([
    /He <b>played<\/b> most.*Reply refused. The judge's quote is not in any entry/,
    "Judge 2: Yes, 80% confident",
    /Judge 3: Yes, 65% confident.*relied on opinion/,
  ]);
  await expect(result).toContainText("Preview by test-model");
  await expect(dialog).toContainText("It is not verified");
  const prompts = server.requests.map(({ body }) => body.messages[1].content);
  expect(reviewedPrompt).toContain(server.requests[0].body.messages[0].content);
  expect(prompts[0]).toContain(`e1 | tier 1 | Pedri | stats.example | ${EVIDENCE}`);
  expect(prompts[1]).toContain("Reply 1 was refused");
  expect(prompts[2]).toContain("<outcomes>\n2: Unresolvable\n1: Yes\n0: No");
  for (const request of server.requests) {
    expect(request).toMatchObject({ path: "/v1/chat/completions", authorization: `Bearer ${API_KEY}` });
  }

  await getField("Evidence 1").fill(`${EVIDENCE} He was injured in May.`);
  await expect(result).toContainText("This result is for an earlier text");
  await app.getButton("Ask three judges").click();
  await expect(result).toContainText("The first round needs all three judges to agree");
  const readState = () => JSON.stringify([localStorage, sessionStorage, document.cookie, location.href, history.state]);
  expect([await page.evaluate(readState), await page.content(), ...observedTexts].join()).not.toContain(API_KEY);
});

test("a market's rules are checked, and a finding with an invented quote is left out", async ({ app, chain }) => {
  const criteria = "The transfer fee alone decides.";
  const buildFinding = (kind: string, quote: string) => ({ kind, quote, problem: `A problem of ${kind}.` });
  using server = await startModelServer((response, { messages }) => {
    const frameworkHeading = messages[1].content.match(/^# (.+)/m)?.[1];
    const conflict = { ...buildFinding("conflict", "fee alone decides"), framework_quote: frameworkHeading };
    sendAnswer(response, { findings: [conflict, buildFinding("ambiguity", "goals scored")] });
  });
  await app.open(`/market/${await chain.createMarket({ criteria })}`);
  const { result } = await openPreview(app, server.url);
  await app.getButton("Check the rules").click();
  await app.getButton("Find problems").click();
  await expect(result.getByRole("listitem")).toHaveText([/^Conflict“fee alone decides”The framework says:“Judge/]);
  await expect(result).toContainText("Left out: 1 finding with a quote that is not in the text");
});

test("each failure names its cause and fix, and the key goes to no other server", async ({ app, page }) => {
  using otherServer = await startModelServer((response) => sendAnswer(response, buildVerdict()));
  using server = await startModelServer(() => {});
  const sendError = (status: number, message: string) => (response: ServerResponse) =>
    response.writeHead(status).end(JSON.stringify({ error: { message } }));
  const withoutCors = (response: ServerResponse) => {
    response.removeHeader("access-control-allow-origin");
    sendAnswer(response, {});
  };
  const failures: [Handler, RegExp][] = [
    [sendError(401, `Wrong key ${API_KEY}`), /refused the key \(HTTP 401: Wrong key \[the key\]\)\. Check/],
    [sendError(429, "Slow down"), /rate limit or quota.*Wait a minute/],
    [withoutCors, /CORS.*allow this site's origin/],
    [(response) => response.end("<html>"), /not a chat completion.*\/v1/],
    [(response) => response.writeHead(307, { location: `${otherServer.url}/chat/completions` }).end(), /redirects/],
    [(response) => sendAnswer(response, { verdict: "fine" }), /no list of findings. Choose a model/],
  ];
  await page.clock.install();
  await app.open("/studio?tab=try");
  const { dialog, getField } = await openPreview(app, server.url);
  await app.getButton("Check the rules").click();
  await app.getButton("Find problems").click();
  await app.getButton("Cancel").click();
  server.requests.length = 0;
  await app.getButton("Find problems").click();
  await expect.poll(() => server.requests.length).toBeGreaterThan(0);
  await page.clock.fastForward("03:01");
  await expect(dialog.getByRole("alert")).toContainText("did not answer within 180 s. Try again");
  for (const [handler, message] of failures) {
    server.handler = handler;
    await app.getButton("Find problems").click();
    await expect(dialog.getByRole("alert")).toContainText(message);
  }
  expect(otherServer.requests).toEqual([]);

  await getField("Endpoint").fill(`${server.url}/chat/completions`);
  await expect(getField("API key")).toHaveValue(API_KEY);
  await getField("Endpoint").fill(otherServer.url);
  await expect(dialog).toContainText("The key was cleared");
  await app.getButton("Find problems").click();
  await expect.poll(() => otherServer.requests.map(({ authorization }) => authorization)).toEqual([undefined]);
  await getField("Endpoint").fill("http://models.example/v1");
  await expect(getField("Endpoint")).toHaveAccessibleDescription(/Use https/);
});

test("the devnet's judge is labelled as simulated, and the studio keeps its sample", async ({ app, page }) => {
  await app.open("/studio?tab=try");
  await page.getByLabel("Rules", { exact: true }).fill("Only significant matches count.");
  const { getField, result } = await openPreview(app);
  await getField("Evidence 1").fill("Pedri: Index 90/100");
  await page.reload();
  await openPreview(app);
  await app.getButton("Ask three judges").click();
  await expect(result).toContainText(/Preview by the simulated judge, not a model.*Yes, 95% confident/);
  await app.getButton("Check the rules").click();
  await app.getButton("Find problems").click();
  await expect(result.getByRole("listitem")).toContainText([/“significant”Simulated judge/, "“valuable”"]);
});
