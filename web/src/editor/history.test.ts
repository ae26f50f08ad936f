import { expect, test } from "vitest";
import { changed, redone, undone } from "./history";

test("a burst of typing is one change, and a visual edit is another", () => {
  const typed = changed(changed({ past: [], text: "", future: [] }, "a", 0), "ab", 100);
  const history = changed(changed(typed, "form"), "forms", 200);
  expect(history.past).toEqual(["", "ab", "form"]);
  expect(redone(undone(undone(history))).text).toBe("form");
  expect(changed(undone(history), "other").future).toEqual([]);
});
