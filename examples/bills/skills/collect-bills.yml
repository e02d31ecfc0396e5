schema_version: "1.1"
skill_id: collect-bills
description: Adds the amount of each bill in the inbox to a spreadsheet.
workflow:
  - {step_id: start, action: mail.navigate, params: {url: "${SITE:-http://127.0.0.1:8702}/login"}}
  - {step_id: account, action: mail.type, params: {target: {role: textbox, name: Account}, text: household}}
  - {step_id: password, action: mail.type, params: {target: {role: textbox, name: Password}, text: "{{secret.MAIL}}"}}
  - {step_id: sign_in, action: mail.click, params: {target: {role: button, name: Sign in}}}
  - {step_id: inbox, action: mail.wait, params: {target: {role: heading, name: Inbox}, timeout: 5s}}
  - step_id: pages
    until: older.count == 0
    max: 100
    results: len(bills.results)
    steps:
      - {step_id: list, action: mail.find, params: {target: {role: link, regex: "^Bill "}}}
      - step_id: bills
        for_each: list.elements
        as: link
        results: '{invoice: invoice.text, subject: link.name, amount: float(replace(trimPrefix(amount.text, "$"), ",", ""))}'
        steps:
          # A ref ends with its page. A locator finds the link again after going back.
          - {step_id: open, action: mail.click, params: {target: "{{link.locator}}"}}
          - {step_id: invoice, action: mail.read, params: {target: {id: invoice}}}
          - {step_id: amount, action: mail.read, params: {target: {id: amount}}}
          - {step_id: close, action: mail.back}
      - step_id: keep
        if: len(bills.results) > 0
        action: books.append_rows
        params: {path: bills.csv, rows: "{{bills.results}}", columns: [invoice, subject, amount], key: invoice}
      - {step_id: older, action: mail.find, params: {target: {role: link, name: Older}}}
      - {step_id: turn, if: older.count > 0, action: mail.click, params: {target: {role: link, name: Older}}}
success_criteria:
  - {description: There was a bill to read, condition: sum(pages.results) > 0}
