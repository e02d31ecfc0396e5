package simphone

import (
	"bufio"
	"bytes"
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
	"testing"
)

func query(b PortalBuild, endpoint string) string {
	return "content query --uri content://" + b.pkg() + "/" + endpoint
}

// typeAccent types é through a Portal.
func typeAccent(b PortalBuild) string {
	return "content insert --uri content://" + b.pkg() + "/keyboard/input --bind base64_text:s:w6k= --bind clear:b:false; "
}

func TestPortalServesOnceEnabled(t *testing.T) {
	u := newUser(t, Options{})
	u.expect(query(NewPortal, "ping"), "Could not find provider")
	if err := u.Push(t.Context(), "/data/local/tmp/new/a.apk", 0o644, bytes.NewReader(APK(NewPortal.pkg()))); err != nil {
		t.Fatal(err)
	}
	u.expect("pm install -r /data/local/tmp/new/a.apk; "+query(NewPortal, "ping"), "Success", "not available")
	u.sh("settings put secure enabled_accessibility_services other/.Reader:" + NewPortal.service())
	if reply := strings.TrimPrefix(u.sh(query(NewPortal, "state_full")), "Row: 0 result="); !json.Valid([]byte(reply)) {
		t.Fatalf("not JSON: %s", reply)
	}
	u.tap("Notes", "Note")
	u.WedgePortal(true)
	u.expect(query(NewPortal, "state_full"), `"result":{"degraded":true`, `sim.launcher:id\/icon`)
	u.expect(typeAccent(NewPortal)+dump, `text="é"`)
}

func TestKeyboardsTypeOnlyWhenChosen(t *testing.T) {
	u := newUser(t, Options{Portal: OldPortal, ADBKeyboard: true})
	u.tap("Notes", "Note")
	both := typeAccent(OldPortal) + "am broadcast -a ADB_INPUT_B64 --es msg w7w=; " + dump
	u.expect(both, `text="Note"`)
	const choose = "ime enable %s; ime set %[1]s; "
	u.expect(fmt.Sprintf(choose, OldPortal.keyboard())+both, `text="é"`)
	u.expect(fmt.Sprintf(choose, adbKeyboard)+both, `text="éü"`)
	u.expect(query(OldPortal, "state_full"), `"data":"{\"a11y_tree\":{`)
}

func TestPortalHTTPWantsItsToken(t *testing.T) {
	u := newUser(t, Options{Portal: NewPortal, PortalHTTP: true})
	for token, want := range map[string]int{"wrong": http.StatusUnauthorized, portalToken: http.StatusOK} {
		conn, err := u.Dial(t.Context(), portalPort)
		if err != nil {
			t.Fatal(err)
		}
		_, _ = fmt.Fprintf(conn, "GET /nothing HTTP/1.1\r\nHost: phone\r\nAuthorization: Bearer %s\r\n\r\n", token)
		if response, err := http.ReadResponse(bufio.NewReader(conn), nil); err != nil || response.StatusCode != want {
			t.Errorf("with %s: got %v, %v", token, response, err)
		}
	}
}
