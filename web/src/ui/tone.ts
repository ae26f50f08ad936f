export type Tone = "success" | "processing" | "warning" | "error" | "default";

const tones: Record<Tone, string[]> = {
  success: ["succeeded", "moved", "sent"],
  processing: ["running", "waiting", "started", "deferred", "queued"],
  warning: ["paused", "undone", "retrying", "expired", "unknown", "overdue", "stopping", "throttled", "retry"],
  error: ["failed", "timed_out", "held", "rejected", "permanent"],
  default: [],
};

/** The colour of a status or an outcome. */
export function toneOf(word: string): Tone {
  return (Object.keys(tones) as Tone[]).find((tone) => tones[tone].includes(word)) ?? "default";
}
