schema_version: "1.1"
skill_id: book
description: Works the tabs, spin box, long list and menu of the Qt program.
workflow:
  - {step_id: tab, action: desk.click, params: {target: {role: tab, name: Party}}}
  - {step_id: guests, action: desk.type, params: {target: {role: spinbutton, name: Guests}, text: "12"}}
  - {step_id: room, action: desk.click, params: {target: {name: Room 33}}}
  - {step_id: menu, action: desk.click, params: {target: {name: Booking}}}
  - {step_id: report, action: desk.click, params: {target: {role: menuitem, name: Report}}}
  - {step_id: shut, action: desk.wait, params: {target: {role: menu}, gone: true, timeout: 20s}}
