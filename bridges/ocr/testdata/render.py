#!/usr/bin/python3
"""render.py DIR FIRST COUNT: draws screens with known labels, for TestAccuracy.

Each seed gives NAME.png and NAME.json, which lists the labels with their boxes, as the
toolkit reports them, and labels that are absent. Two screens in three are Chromium's
and the third is GTK 3's, which needs a display: run it under xvfb-run.
"""

import html
import json
import os
import random
import re
import subprocess
import sys
import tempfile

# Each group holds labels that are easily taken for each other.
ENGLISH = """Save|Save as|Saved|Save all|Don't save
Connected|Disconnected|Not connected|Connect;Lock|Unlock|Locked|Block
Delete|Delete all|Deleted;OK|On|Off|No;Row 1|Row 7|Row 11|Row 17;Cancel|Cancel order;Sign in|Sign up|Sign out
Next|Text|Exit|Edit
Pay|Play|Pay now|Replay;1.5|15|150|-15;File|Fill|Filter|Files;Open|Open recent|Reopen;Start|Restart|Star
7|1|8|3|6
Remember me|Remove;Settings|Network settings;Install|Uninstall;Add to cart|Add to list;Total 59|Total 69|Total 590
Help|Hold
Enable|Disable|Enabled;Send|Sent|Resend;Download|Upload|Downloads;Back|Backup|Pack
Print preview|Print;Zoom in|Zoom out"""
CHINESE = """保存|另存为|不保存|保存全部;已连接|未连接|连接;删除|删除全部|已删除
确定|确认|取消|取消订单;登录|退出登录|注册;打开|打印|关闭
返回|返回首页;上一步|下一步;设置|网络设置;开始|开启|重新开始;发送|已发送
支付|立即支付;第1页|第7页|第11页;文件|文档|编辑;搜索|帮助
连接 Wi-Fi|断开 Wi-Fi;导出 PDF|导入 PDF|导出 CSV;USB 调试|USB 设置;下载|上传|卸载;我的|我的订单;买入|卖出"""
FONTS = ["DejaVu Sans", "Nimbus Sans", "Nimbus Roman", "DejaVu Sans Mono", "WenQuanYi Micro Hei"]
FILLS = ["#1a73e8", "#d93025", "#188038", "#6f42c1", "#f57c00", "#333", "linear-gradient(#4a90d9,#2a5d9f)"]


def choose(rng, chinese, count):
    """Returns labels to draw, a few of them twice, and those of their groups that are not drawn."""
    groups = [g.split("|") for g in re.split("[;\n]", CHINESE if chinese else ENGLISH)]
    every = [label for group in groups for label in group]
    drawn = rng.sample(every, count)
    absent = [label for label in every if label not in drawn]
    drawn += rng.sample(drawn, 4)
    rng.shuffle(drawn)
    return drawn, absent


def page(rng, labels, dark):
    paper, ink, faint, link = (
        ("#202124", "#e8eaed", "#5f6368", "#8ab4f8") if dark else ("#fff", "#202124", "#ccc", "#1558d6")
    )
    kinds = {
        "native": lambda t: f"<button style='font:inherit'>{t}</button> ",
        "filled": lambda t: (
            f"<b style='font-weight:{rng.choice([400, 700])};color:#fff;"
            f"background:{rng.choice(FILLS)};"
            f"padding:.45em 1em;border-radius:{rng.choice([0, 4, 30])}px;margin-right:4px'>{t}</b>"
        ),
        "outlined": lambda t: (
            f"<span style='border:{rng.choice([1, 2])}px solid;color:{rng.choice([ink, link])};"
            f"padding:.3em .6em;border-radius:4px;margin-right:4px'>{t}</span>"
        ),
        "joined": lambda t: f"<span style='border:1px solid {faint};padding:.25em .5em;margin-right:-1px'>{t}</span>",
        "menu": lambda t: f"<span style='margin-right:1.3em'>{t}</span>",
        "link": lambda t: f"<u style='color:{link};margin-right:1.5em'>{t}</u>",
        "grey": lambda t: f"<span style='color:#8a8a8a;margin-right:2em'>{t}</span>",
        "tick": lambda t: (
            f"<label style='margin-right:1.5em'>"
            f"<input type={rng.choice(['checkbox', 'radio'])} {rng.choice(['', 'checked'])}> {t}</label>"
        ),
        "banner": lambda t: (
            "<span style='color:#fff;padding:.6em 1em;"
            f"background:repeating-linear-gradient(60deg,#264 0 5px,#457 9px 12px)'>{t}</span>"
        ),
    }
    rows = []
    for i in range(0, len(labels), 4):
        kind = rng.choice(list(kinds))
        cells = "".join(kinds[kind](f"<i data-kind={kind}>{html.escape(t)}</i>") for t in labels[i : i + 4])
        rows.append(f"<div style='font:{rng.choice([12, 13, 14, 16, 20])}px \"{rng.choice(FONTS)}\"'>{cells}</div>")
    return f"""<!doctype html><meta charset=utf-8><style>:root{{color-scheme:{"dark" if dark else "light"}}}
body{{background:{paper};color:{ink};margin:12px}}
div{{display:flex;align-items:center;white-space:pre;margin:0 0 12px}} i{{font-style:normal}}</style>
{"".join(rows)}<script>document.title = JSON.stringify([...document.querySelectorAll("i")].map((e) => {{
  const r = e.getBoundingClientRect();
  const box = [r.left, r.top, r.right, r.bottom].map((n) => Math.round(n * devicePixelRatio));
  return {{text: e.textContent, kind: e.dataset.kind, box}};
}}))</script>"""


def chromium(rng, labels, dark, png):
    scale = rng.choice([1, 1, 1, 1.5, 2.625])
    with tempfile.TemporaryDirectory() as tmp:
        with open(f"{tmp}/page.html", "w", encoding="utf-8") as f:
            f.write(page(rng, labels, dark))
        dom = subprocess.run(
            [
                "chromium",
                "--headless",
                "--no-sandbox",
                "--disable-gpu",
                "--disable-background-networking",
                "--disable-component-update",
                "--host-resolver-rules=MAP * ~NOTFOUND",
                f"--user-data-dir={tmp}",
                "--window-size=900,700",
                f"--force-device-scale-factor={scale}",
                f"--screenshot={png}",
                "--dump-dom",
                f"file://{tmp}/page.html",
            ],
            capture_output=True,
            text=True,
            check=True,
        ).stdout
    return json.loads(html.unescape(re.search("<title>(.*)</title>", dom)[1]))


def gtk(rng, labels, dark, png):
    import gi

    gi.require_version("Gtk", "3.0")
    from gi.repository import Gtk

    Gtk.Settings.get_default().set_properties(
        gtk_application_prefer_dark_theme=dark,
        gtk_enable_animations=False,
        gtk_font_name=f"{rng.choice(FONTS[:2] + FONTS[4:])} {rng.choice([9, 10, 11])}",
    )
    window, column, drawn = Gtk.OffscreenWindow(), Gtk.Box(orientation="vertical", spacing=8, margin=10), []
    for i in range(0, len(labels), 4):
        kind = rng.choice(
            [
                "button",
                "suggested-action",
                "destructive-action",
                "linked",
                "check",
                "icon",
                "menubar",
                "tabs",
                "disabled",
            ]
        )
        special = {"menubar": Gtk.MenuBar, "tabs": Gtk.Notebook}.get(kind)
        row = special() if special else Gtk.Box(spacing=0 if kind == "linked" else 6)
        row.get_style_context().add_class("linked" if kind == "linked" else "row")
        for text in labels[i : i + 4]:
            label = Gtk.Label(label=text)
            drawn.append((label, kind))
            if kind == "tabs":
                row.append_page(Gtk.Box(), label)
                continue
            widget, inner = (
                {"check": Gtk.CheckButton, "menubar": Gtk.MenuItem}.get(kind, Gtk.Button)(),
                Gtk.Box(spacing=6, margin_start=4, margin_end=4),
            )
            if kind == "icon":
                inner.add(
                    Gtk.Image(
                        icon_name=rng.choice(["document-save", "edit-find", "user-trash", "list-add", "go-next"])
                        + "-symbolic"
                    )
                )
            inner.add(label)
            widget.add(inner)
            widget.set_sensitive(kind != "disabled")
            if kind.endswith("action"):
                widget.get_style_context().add_class(kind)
            row.add(widget)
        column.add(row)
    column.set_size_request(700, -1)
    window.add(column)
    window.show_all()
    while Gtk.events_pending() or not window.get_pixbuf():
        Gtk.main_iteration()
    window.get_pixbuf().savev(png, "png", [], [])
    truth = []
    for label, kind in drawn:
        (x, y), size = label.translate_coordinates(window, 0, 0), label.get_allocation()
        truth.append({"text": label.get_text(), "kind": kind, "box": [x, y, x + size.width, y + size.height]})
    window.destroy()
    return truth


if __name__ == "__main__":
    folder, first, count = os.path.abspath(sys.argv[1]), int(sys.argv[2]), int(sys.argv[3])
    os.makedirs(folder, exist_ok=True)
    for seed in range(first, first + count):
        rng = random.Random(seed)
        draw, chinese, dark = gtk if seed % 3 == 2 else chromium, seed % 2 == 1, rng.random() < 0.4
        name = f"{folder}/{draw.__name__}-{'chinese' if chinese else 'english'}-{seed}"
        labels, absent = choose(rng, chinese, 36)
        truth = {"labels": draw(rng, labels, dark, name + ".png"), "absent": absent}
        with open(name + ".json", "w", encoding="utf-8") as f:
            json.dump(truth, f, ensure_ascii=False)
