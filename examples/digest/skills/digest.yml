schema_version: "1.1"
skill_id: digest
description: Sends the feeds' new items as one message, and keeps them in a spreadsheet.
trigger: {type: schedule, cron: "0 7 * * *", catch_up: true}
workflow:
  # The items are marked last, so a digest that cannot be sent loses none.
  - step_id: look
    action: feeds.peek
    retry_policy: {max_attempts: 5, delay: 10s}   # just after a boot, the network may not be up
  - step_id: deliver
    if: len(look.items) > 0
    steps:
      - step_id: keep
        action: archive.append_rows
        params: {path: items.csv, rows: "{{look.items}}", columns: [published, title, link, id], key: id}
      - step_id: send
        action: phone.send
        params:
          title: "{{len(look.items)}} new in your feeds"
          text: '{{join(map(look.items, #.title + "\n" + #.link), "\n\n")}}'
        retry_policy: {max_attempts: 5, delay: 10s}
      - step_id: done
        action: feeds.mark
        params: {items: "{{look.items}}"}
success_criteria:
  - {description: Every feed was read, condition: len(look.errors) == 0}
