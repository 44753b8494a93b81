"""Draws a bar chart as SVG."""

import html

COLOURS = ("#0072b2", "#e69f00", "#999999")
LEFT, WIDTH, RIGHT, TOP = 150, 560, 50, 64
BAR, GAP = 8, 9


def text(x: float, y: float, words: str, anchor: str = "start", size: int = 12) -> str:
    return f'<text x="{x:.0f}" y="{y:.0f}" text-anchor="{anchor}" font-size="{size}">{html.escape(words)}</text>'


def box(x: float, y: float, width: float, height: float, colour: str) -> str:
    return f'<rect x="{x:.0f}" y="{y:.0f}" width="{width:.1f}" height="{height:.0f}" fill="{colour}"/>'


def draw_shares(title: str, series: list[str], rows: dict[str, list[float]]) -> str:
    """Each row has a share, where 1 is the whole, for each of the series."""
    step = BAR * len(series) + GAP
    bottom = TOP + step * len(rows)
    scale = WIDTH / max(1.0, *(share for shares in rows.values() for share in shares))
    width, height = LEFT + WIDTH + RIGHT, bottom + 24
    parts = [box(0, 0, width, height, "white"), text(LEFT, 22, title, size=15)]
    for index, name in enumerate(series):
        parts += [box(LEFT + 80 * index, 36, 11, 11, COLOURS[index]), text(LEFT + 80 * index + 16, 46, name)]
    for tick in (0, 0.25, 0.5, 0.75, 1):
        parts.append(box(LEFT + scale * tick, TOP - 4, 1, bottom - TOP + 4, "#dddddd"))
        parts.append(text(LEFT + scale * tick, bottom + 14, f"{tick:.0%}", "middle"))
    for row, (name, shares) in enumerate(rows.items()):
        y = TOP + step * row
        parts.append(text(LEFT - 8, y + BAR * len(series) / 2 + 4, name, "end"))
        parts += [box(LEFT, y + BAR * index, scale * it, BAR - 1, COLOURS[index]) for index, it in enumerate(shares)]
    opening = f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {width} {height}" font-family="sans-serif">'
    return "\n".join([opening, f"<title>{html.escape(title)}</title>", *parts, "</svg>\n"])
