schema_version: "1.1"
skill_id: play-video
description: Opens the video page, and plays its clip full screen.
workflow:
  - step_id: open
    action: browser.navigate
    params: {url: "${SITE:-http://127.0.0.1:8704}/"}
  - step_id: play
    action: browser.click
    params: {target: {role: button, name: Play}}
  - step_id: enlarge
    action: browser.fullscreen
    params: {target: {role: video}}
success_criteria:
  - description: The video plays
    type: media_playing
    condition: {node: browser, target: {role: video}}
  - description: It fills the screen
    action: browser.playing
    params: {timeout: 0s}
    condition: result.fullscreen
