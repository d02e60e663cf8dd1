// Runs in a page before its own scripts. `usable` then tells when the page was: at the first frame
// after the last of its calls has been answered and nothing says that it is loading.
/* global document, requestAnimationFrame */
{
  const QUIET_MS = 300;
  const calls = [];
  const plainFetch = fetch;
  let unanswered = 0;
  let changed = true;
  let drawnAt = 0;

  globalThis.fetch = async (url, options) => {
    const began = performance.now();
    unanswered += 1;
    try {
      const response = await plainFetch(url, options);
      await response.clone().arrayBuffer();
      calls.push({ url, status: response.status, ms: performance.now() - began });
      return response;
    } finally {
      unanswered -= 1;
      changed = true;
    }
  };

  const isBusy = () =>
    unanswered > 0 || !document.querySelector("h1") || document.querySelector(".loading");

  globalThis.usable = new Promise((resolve) => {
    const afterFrame = () => {
      if (!isBusy() && !changed && performance.now() - drawnAt > QUIET_MS) {
        resolve({ ms: drawnAt, calls, title: document.querySelector("h1").innerText });
        return;
      }
      requestAnimationFrame(() => {
        const counts = changed || isBusy();
        changed = false;
        // The frame has been laid out and painted by then.
        setTimeout(() => {
          drawnAt = counts ? performance.now() : drawnAt;
          afterFrame();
        });
      });
    };
    afterFrame();
  });
}
