"""A horizontal bar chart as SVG."""

from html import escape

Bar = tuple[str, float, bool]  # label, value, whether it is ours

WIDTH, LABEL_WIDTH, LONGEST_BAR, ROW = 720, 190, 470, 24


def text(x: float, y: float, content: str, attributes: str = "") -> str:
    return f'<text x="{x:.0f}" y="{y:.0f}" {attributes}>{escape(content)}</text>'


def bar_chart(title: str, groups: dict[str, list[Bar]]) -> str:
    largest = max(value for bars in groups.values() for _, value, _ in bars)
    y = ROW
    shapes = [text(12, y, title)]
    for name, bars in groups.items():
        y += ROW + 8
        shapes.append(text(12, y, name, 'font-weight="bold"'))
        for label, value, ours in bars:
            y += ROW
            length = LONGEST_BAR * value / largest
            colour = "#1f6feb" if ours else "#9aa4af"
            shapes += [
                text(LABEL_WIDTH - 8, y, label, 'text-anchor="end"'),
                f'<rect x="{LABEL_WIDTH}" y="{y - 14}" width="{length:.0f}" height="18" '
                f'fill="{colour}"/>',
                text(LABEL_WIDTH + length + 6, y, f"{value:.2f}"),
            ]
    return "\n".join(
        [
            f'<svg xmlns="http://www.w3.org/2000/svg" width="{WIDTH}" height="{y + ROW}" '
            'font-family="sans-serif" font-size="13" fill="#1f2328">',
            '<rect width="100%" height="100%" fill="white"/>',
            *shapes,
            "</svg>\n",
        ]
    )
