import { createElement as h, useState } from "react";
import { createRoot } from "react-dom/client";

// What is sent is React's state, which a value set behind its back never reaches.
function App() {
  const [state, setState] = useState({ name: "old", code: "", day: "", level: "1", plan: "free", agreed: false });
  const [likes, setLikes] = useState(0);
  const bind = (key, read = (field) => field.value) => ({
    value: state[key],
    onChange: (event) => setState({ ...state, [key]: read(event.target) }),
  });
  const like = (event) => {
    setLikes(likes + 1);
    window.tell("like", event);
  };
  return h("main", null,
    h("label", null, "Name", h("input", bind("name"))),
    h("label", null, "Code", h("input", bind("code", (field) => field.value.toUpperCase()))),
    h("label", null, "Day", h("input", { type: "date", ...bind("day") })),
    h("label", null, "Level", h("input", { type: "range", max: 9, ...bind("level") })),
    h("label", null, "Plan", h("select", bind("plan"), h("option", { value: "free" }, "Free"), h("option", { value: "team" }, "Team"))),
    h("label", null, "Agreed", h("input", { type: "checkbox", checked: state.agreed, ...bind("agreed", (field) => field.checked) })),
    h("div", { onClick: like }, "Like this"),
    h("p", null, likes, " likes"),
    h("button", { onClick: (event) => window.tell(Object.values(state).join(" "), event) }, "Save"),
  );
}

createRoot(document.getElementById("app")).render(h(App));
