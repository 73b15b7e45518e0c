"""A bar for each workload: how many times faster than its fastest peer."""

import math

LEFT, WIDTH, TOP, ROW = 130, 430, 46, 22
STYLE = (
    "text{font:13px system-ui,sans-serif;fill:#1f2328}line{stroke:#8c959f}"
    ".page{fill:#fff}.bar{fill:#0072b2}.peer{fill:#59636e}"
    "@media(prefers-color-scheme:dark){text{fill:#e6edf3}.page{fill:#0d1117}"
    ".bar{fill:#56b4e9}.peer{fill:#9198a1}}"
)


def draw(rows: list[tuple[str, float, str]]) -> str:
    """Each row is a workload, its ratio and the peer's name."""
    most = math.ceil(max(ratio for _, ratio, _ in rows))
    bottom, right = TOP + ROW * len(rows), LEFT + WIDTH + 130
    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {right} {bottom + 30}" width="{right}">',
        f"<style>{STYLE}</style>",
        '<rect class="page" width="100%" height="100%"/>',
        f'<text x="{LEFT}" y="24" font-weight="600">Speed of regscore over its fastest peer</text>',
    ]
    for tick in range(most + 1):
        x = LEFT + WIDTH * tick / most
        parts.append(f'<line x1="{x:.0f}" x2="{x:.0f}" y1="{TOP - 6}" y2="{bottom}" opacity=".4"/>')
        parts.append(f'<text x="{x:.0f}" y="{bottom + 18}" text-anchor="middle">{tick}×</text>')
    for index, (name, ratio, peer) in enumerate(rows):
        y, length = TOP + ROW * index, WIDTH * ratio / most
        label = f'{ratio:.2f}× <tspan class="peer">{peer}</tspan>'
        parts += [
            f'<text x="{LEFT - 8}" y="{y + 12}" text-anchor="end">{name}</text>',
            f'<rect class="bar" x="{LEFT}" y="{y}" width="{length:.0f}" height="15"/>',
            f'<text x="{LEFT + length + 6:.0f}" y="{y + 12}">{label}</text>',
        ]
    return "\n".join([*parts, "</svg>\n"])
