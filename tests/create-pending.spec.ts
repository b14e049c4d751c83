import { expect, test } from "./support";
import { App } from "./support/app";
import { CreateForm } from "./support/create";

test.describe("while a creation is pending", () => {
  const question = "Is this market created once?";

  test("a reload shows the locked draft, and then its market", { tag: "@phone" }, async ({ app, wallet, chain }) => {
    const form = new CreateForm(app);
    const call = await form.submitWithoutBroadcast(wallet, question);
    await app.page.reload();
    await expect(form.pending).toContainText(question);
    await expect(app.getButton("Create market")).toHaveCount(0);
    await wallet.send(call);
    await expect(app.page.getByText("Your market is live")).toBeVisible();
    expect(app.page.url()).toContain(`#/market/${await chain.read("market", "marketCount")}?`);
    await app.open("/create");
    await expect(form.getField("Question")).toHaveValue("");
  });

  test("a market mined while the site is closed is not offered again", async ({ app, wallet }) => {
    const form = new CreateForm(app);
    const call = await form.submitWithoutBroadcast(wallet, question);
    await app.page.goto("about:blank");
    await wallet.send(call);
    await wallet.getReceipts();
    await app.open("/");
    await expect(app.transactionList).toContainText("Done");
    await app.open("/create");
    await expect(app.page.getByText("The market that you submitted is live.")).toBeVisible();
    await expect(form.getField("Question")).toHaveValue("");
  });

  test("a cancellation unlocks the draft", async ({ app, wallet }) => {
    const form = new CreateForm(app);
    await form.submitWithoutBroadcast(wallet, question);
    await app.page.reload();
    await expect(form.pending).toBeVisible();
    await wallet.send({ to: wallet.address });
    await expect(app.getButton("Create market")).toBeVisible();
    await expect(form.preview).toContainText(question);
  });

  test("a new question is kept when it is mined", async ({ app, wallet }) => {
    const form = new CreateForm(app);
    const call = await form.submitWithoutBroadcast(wallet, question);
    await app.page.keyboard.press("Escape");
    await app.getButton("Start another market").click();
    await form.getField("Question").fill("Is the next question kept?");
    await wallet.send(call);
    await expect(app.page.getByText("The market that you submitted is live.")).toBeVisible();
    await expect(app.transactionList).toContainText("Done");
    await app.open("/create");
    await expect(form.getField("Question")).toHaveValue("Is the next question kept?");
    await app.getButton("Drafts").click();
    await expect(app.page.getByRole("dialog").getByRole("listitem")).toHaveCount(1);
  });

  test.describe("with a permit", () => {
    test.use({ devnetOptions: { token: 6 } });

    test("a second tab shows the locked draft, and then its market", async ({ app, wallet, context, devnet }) => {
      const call = await new CreateForm(app).submitWithoutBroadcast(wallet, question);
      const secondTab = new App(await context.newPage(), devnet);
      await secondTab.open("/create?step=review");
      await expect(new CreateForm(secondTab).pending).toBeVisible();
      await wallet.send(call);
      await expect(secondTab.page.getByText("Your market is live")).toBeVisible();
    });
  });
});
