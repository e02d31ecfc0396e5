document.addEventListener("securitypolicyviolation", (event) => window.tell(`violation of ${event.violatedDirective}`));

const send = document.createElement("div");
send.textContent = "Send";
send.addEventListener("click", (event) => {
  document.querySelector("p").textContent = "It was sent";
  window.tell(document.querySelector("input").value, event);
});
document.getElementById("host").attachShadow({ mode: "closed" }).append(send);
