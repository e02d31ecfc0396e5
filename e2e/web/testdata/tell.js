// tell reports to the test's server, in order. Given the event that caused it, it
// marks what did not come from real input.
window.tell = (() => {
  let sent = Promise.resolve();
  return (what, event) => {
    const body = event && !event.isTrusted ? `${what} (untrusted)` : what;
    sent = sent.then(() => fetch("/tell", { method: "POST", mode: "no-cors", keepalive: true, body }));
  };
})();
