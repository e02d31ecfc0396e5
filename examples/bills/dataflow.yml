# Signs in to a webmail site, opens each bill, and adds its amount to
# examples/bills/books/bills.csv. A bill is never added twice. It needs Chromium.
#
#   export AGENTKIT_SECRET_MAIL=any-password-you-like
#   go run ./examples/bills/site &
#   agentkit skill run collect-bills -f examples/bills/dataflow.yml
name: bills
nodes:
  - id: mail
    kind: browser
    config: {allow: [127.0.0.1]}
  - id: books
    kind: file
    config: {folder: books}
