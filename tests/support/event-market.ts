import { type Chain, DAY, type Terms } from "./chain";

/** Creates a market on one of the demo pages' public works, which allows an early ruling. */
export async function createEventMarket(chain: Chain, project: string): Promise<bigint> {
  const terms: Partial<Terms> = {
    question: `Will the ${project} open on time?`,
    criteria: "Yes if it has opened by the close.",
    frameworkId: await chain.getFrameworkId("Event by date"),
    sourceAllowlist: ["https://stats.example"],
    dossierSubjects: ["The question"],
    resolutionTime: (await chain.getTimestamp()) + 30 * DAY,
    earlyResolution: true,
  };
  return chain.createMarket(terms);
}
