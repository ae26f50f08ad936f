/** Controls that are meant to be pressed many times in a row. */
const repeatable = "[data-repeatable], .react-flow__controls, textarea, [contenteditable]";

/**
 * Makes a double click, or an Enter that is held down, count once. The first press often changes what is in its place:
 * the next row moves up, a dialog opens, or Continue becomes Publish.
 */
export function ignoreRepeats() {
  const ignore = (event: Event) => {
    if ((event.target as Element).closest(repeatable)) return;
    event.preventDefault();
    event.stopPropagation();
  };
  addEventListener("click", (event) => event.detail > 1 && ignore(event), { capture: true });
  addEventListener("keydown", (event) => event.key === "Enter" && event.repeat && ignore(event), { capture: true });
}
