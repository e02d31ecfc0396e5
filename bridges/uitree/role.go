package uitree

import (
	"slices"
	"strings"
	"sync"

	"agentkit/internal/suggest"
)

// accessKitRoles are those of AccessKit 0.25.
const accessKitRoles = `unknown textRun cell label image link row listItem listMarker treeItem listBoxOption menuItem menuListOption
	paragraph genericContainer checkBox radioButton textInput button defaultButton pane rowHeader columnHeader
	rowGroup list table layoutTableCell layoutTableRow layoutTable switch menu multilineTextInput searchInput
	dateInput dateTimeInput weekInput monthInput timeInput emailInput numberInput passwordInput phoneNumberInput
	urlInput abbr alert alertDialog application article audio banner blockquote canvas caption caret code
	colorWell comboBox editableComboBox complementary comment contentDeletion contentInsertion contentInfo
	definition descriptionList details dialog disclosureTriangle document embeddedObject emphasis feed
	figureCaption figure footer form grid gridCell group header heading iframe iframePresentational imeCandidate
	keyboard legend lineBreak listBox log main mark marquee math menuBar menuItemCheckBox menuItemRadio
	menuListPopup meter navigation note pluginObject progressIndicator radioGroup region rootWebArea ruby
	rubyAnnotation scrollBar scrollView search section sectionFooter sectionHeader slider spinButton splitter
	status strong suggestion svgRoot tab tabList tabPanel term time timer titleBar toolbar tooltip tree treeGrid
	video webView window pdfActionableHighlight pdfRoot graphicsDocument graphicsObject graphicsSymbol docAbstract
	docAcknowledgements docAfterword docAppendix docBackLink docBiblioEntry docBibliography docBiblioRef
	docChapter docColophon docConclusion docCover docCredit docCredits docDedication docEndnote docEndnotes
	docEpigraph docEpilogue docErrata docExample docFootnote docForeword docGlossary docGlossRef docIndex
	docIntroduction docNoteRef docNotice docPageBreak docPageFooter docPageHeader docPageList docPart docPreface
	docPrologue docPullquote docQna docSubtitle docTip docToc listGrid terminal`

// Plain returns the word that users see: ARIA's where it has one, and else the role in lower case.
func (r Role) Plain() string {
	switch r {
	case "label", "textRun":
		return "text"
	case "textInput", "multilineTextInput", "emailInput", "passwordInput", "phoneNumberInput", "urlInput":
		return "textbox"
	case "searchInput":
		return "searchbox"
	case "numberInput":
		return "spinbutton"
	case "radioButton":
		return "radio"
	case "defaultButton":
		return "button"
	case "listBoxOption", "menuListOption":
		return "option"
	case "editableComboBox":
		return "combobox"
	case "genericContainer":
		return "generic"
	case "rootWebArea":
		return "document"
	case "progressIndicator":
		return "progressbar"
	case "splitter":
		return "separator"
	case "contentDeletion":
		return "deletion"
	case "contentInsertion":
		return "insertion"
	}
	return strings.ToLower(string(r))
}

// traits say how a role is searched and shown.
type traits uint16

const (
	// A control is there to be acted on, even while it offers no action.
	control traits = 1 << iota
	// A field's name is not on the screen as its text, and what is below it is its value.
	field
	// A toggle's name may be its own text, or repeat that of a label beside it.
	toggle
	// A region's name is not on the screen, and it is worth a ref as a place to look in.
	region
	// A picture's name is not on the screen.
	picture
	// A wrapper says nothing by its role.
	wrapper
	// An item is one of many alike, told apart by what it holds.
	item
	tabular
	tableRow
	tableCell
)

func traitsOf(r Role) traits {
	switch r {
	case "button", "defaultButton", "link", "tab", "menuItem", "listBoxOption", "menuListOption", "disclosureTriangle",
		"docBackLink", "docBiblioRef", "docGlossRef", "docNoteRef":
		return control
	case "treeItem":
		return control | item
	case "checkBox", "radioButton", "switch", "menuItemCheckBox", "menuItemRadio":
		return control | toggle
	case "comboBox", "editableComboBox", "slider", "spinButton", "colorWell":
		return control | field
	case "listBox":
		return control | region
	case "table", "grid", "treeGrid", "listGrid":
		return region | tabular
	case "rootWebArea", "document", "window", "application", "webView", "iframe", "dialog", "alertDialog", "form", "search",
		"main", "navigation", "banner", "contentInfo", "complementary", "region", "list", "menu", "menuBar", "tabList",
		"tabPanel", "toolbar", "tree", "radioGroup", "feed", "scrollView":
		return region
	case "image", "canvas", "video", "audio", "svgRoot", "progressIndicator", "meter":
		return picture
	case "row":
		return item | tableRow
	case "cell", "gridCell", "rowHeader", "columnHeader":
		return tableCell
	case "listItem", "article":
		return item
	case "genericContainer", "unknown", "paragraph", "rowGroup", "section", "pane", "strong", "emphasis", "lineBreak",
		"layoutTable", "layoutTableRow", "layoutTableCell", "label", "textRun", "listMarker":
		return wrapper
	}
	if strings.HasSuffix(string(r), "Input") {
		return control | field
	}
	return 0
}

// roleInfo is what is known of a role, worked out once.
type roleInfo struct {
	plain  string
	traits traits
	number uint8
}

// roleSet is indexed by [roleInfo.number].
type roleSet [256]bool

type roleTable struct {
	info map[Role]*roleInfo
	// meant gives the roles that a word of a locator stands for.
	meant map[string]*roleSet
	plain []string
}

var roles = sync.OnceValue(func() *roleTable {
	table := &roleTable{info: map[Role]*roleInfo{}, meant: map[string]*roleSet{}}
	for i, name := range strings.Fields(accessKitRoles) {
		role := Role(name)
		table.info[role] = &roleInfo{role.Plain(), traitsOf(role), uint8(i)}
		if !slices.Contains(table.plain, role.Plain()) {
			table.plain = append(table.plain, role.Plain())
		}
		for _, word := range []string{strings.ToLower(name), role.Plain(), widerWord(role)} {
			if table.meant[word] == nil {
				table.meant[word] = new(roleSet)
			}
			table.meant[word][i] = true
		}
	}
	delete(table.meant, "")
	return table
})

// widerWord returns one more word that finds the role, or "".
func widerWord(r Role) string {
	switch {
	case strings.HasSuffix(string(r), "Input") || r == "editableComboBox":
		return "textbox"
	case r == "image":
		return "img"
	case r == "alertDialog":
		return "dialog"
	case r == "gridCell":
		return "cell"
	}
	return ""
}

func rolesMeant(word string) (*roleSet, error) {
	table := roles()
	bare := strings.Map(func(r rune) rune {
		if r == ' ' || r == '_' || r == '-' {
			return -1
		}
		return r
	}, strings.ToLower(word))
	if set := table.meant[bare]; set != nil {
		return set, nil
	}
	switch bare {
	case "input", "textarea", "textfield", "field", "edittext", "password":
		bare = "textbox"
	case "select", "dropdown":
		bare = "combobox"
	}
	if near, ok := suggest.Nearest(bare, table.plain); ok {
		return nil, Refuse(Malformed, "unknown role %s (did you mean %q?)", brief(word), near)
	}
	return nil, Refuse(Malformed, "unknown role %s: use one that a snapshot shows, such as button, link, textbox or heading", brief(word))
}
