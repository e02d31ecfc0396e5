import { registerRichText } from "@lexical/rich-text";
import { $getRoot, createEditor as createLexical } from "lexical";
import { createElement as h } from "react";
import { createRoot } from "react-dom/client";
import { createEditor as createSlate, Node } from "slate";
import { Editable, Slate, withReact } from "slate-react";

// Each editor keeps a model of its own. That is what is saved, and not the DOM.
function onSave(name, read) {
  document.getElementById(`save-${name}`).addEventListener("click", (event) => window.tell(read(), event));
}

const lexical = createLexical();
lexical.setRootElement(document.getElementById("lexical"));
registerRichText(lexical);
onSave("lexical", () => lexical.read(() => $getRoot().getChildren().map((line) => line.getTextContent()).join("\n")));

const slate = withReact(createSlate());
createRoot(document.getElementById("slate")).render(
  h(Slate, { editor: slate, initialValue: [{ children: [{ text: "" }] }] },
    h(Editable, { "aria-label": "Slate", placeholder: "Write here" })),
);
onSave("slate", () => slate.children.map((line) => Node.string(line)).join("\n"));

const quill = new window.Quill("#quill", { theme: "snow" });
Object.assign(quill.root, { role: "textbox", ariaLabel: "Quill" });
onSave("quill", () => quill.getText().slice(0, -1));
