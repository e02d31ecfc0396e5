# Turns the new items of several feeds into one message a day, sent through ntfy.
#
#   export NEWS_FEED=https://... BLOG_FEED=https://...
#   export NTFY_URL=https://ntfy.sh AGENTKIT_SECRET_TOPIC=a-name-that-nobody-guesses
#   agentkit skill run digest -f examples/digest/dataflow.yml    # once, now
#   agentkit run examples/digest/dataflow.yml                    # every morning
name: digest
nodes:
  - id: feeds
    kind: feed
    config:
      urls: ["${NEWS_FEED}", "${BLOG_FEED}"]
  - id: archive
    kind: file
    config: {folder: archive}
  - id: phone
    kind: notify
    config:
      webhook:
        url: "${NTFY_URL}/{{secret.TOPIC}}"
        headers: {Title: "{{title}}"}
