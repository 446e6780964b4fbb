# Turns `tmux capture-pane -p -e -N` into SVG. Needs LC_ALL=C, the variables `columns` and `rows`,
# and characters that are one column wide. Lines and blocks become shapes, and each word is
# placed at its cell, so that the picture does not depend on the reader's fonts.

BEGIN {
  width = 8; height = 16; margin = 12
  paper = "#14171c"; ink = plain = "#d5dae2"; grey = "#727a87"
  split("#f0717a #8fcf7a #e8c06a #5fa8ee #c88ae6 #56c2cf", palette, " ")
  count = split("▁ ▂ ▃ ▄ ▅ ▆ ▇ █", blocks, " ")
  for (i = 1; i <= count; i++) eighths[blocks[i]] = i
  # Braille, by the dots that stand in its left and its right half.
  split("0 64 68 70 71", left_dots, " "); split("0 128 160 176 184", right_dots, " ")
  for (i = 0; i < 25; i++) {
    bits = left_dots[int(i / 5) + 1] + right_dots[i % 5 + 1]
    braille[sprintf("\342%c%c", 160 + int(bits / 64), 128 + bits % 64)] = i
  }
  entity["&"] = "&amp;"; entity["<"] = "&lt;"; entity[">"] = "&gt;"
}

function set_style(codes,    code, count, i) {
  count = split(codes == "" ? "0" : codes, code, ";")
  for (i = 1; i <= count; i++) {
    if (code[i] == 0) { ink = plain; bold = underline = reverse = 0 }
    else if (code[i] == 1) bold = 1
    else if (code[i] == 4) underline = 1
    else if (code[i] == 7) reverse = 1
    else if (code[i] == 38) { ink = grey; i += 2 }
    else if (code[i] == 39) ink = plain
    else if (code[i] >= 31 && code[i] <= 36) ink = palette[code[i] - 30]
  }
}

# Lengthens the last box of its colour and kind, if that ends where this one starts.
function box(x, y, w, h,    kind) {
  kind = ink SUBSEP y SUBSEP h
  if (kind in last && left[last[kind]] + wide[last[kind]] == x) { wide[last[kind]] += w; return }
  last[kind] = ++boxes
  left[boxes] = x; top[boxes] = y; wide[boxes] = w; tall[boxes] = h; colour[boxes] = ink
}

# A stack of dots is one dashed line, from its top, which comes first, to its foot.
function dots(x, y, count) {
  if (count == 0) return
  if (foot[x] != y) { stack[x] = ++stacks; head[stacks] = "M" x " " (y + height - 4 * count + 1) }
  foot[x] = stack_foot[stack[x]] = y + height
  stack_ink[stack[x]] = ink
}

function letter(x, y, character,    run) {
  run = sprintf("y=\"%d\" fill=\"%s\"%s", y + 12, reverse ? paper : ink,
                bold ? " font-weight=\"bold\"" : "")
  if (!(run in words)) runs[++run_count] = run
  if (word_end[run] != x) words[run] = words[run] "</tspan><tspan x=\"" x "\">"
  words[run] = words[run] (character in entity ? entity[character] : character)
  word_end[run] = length(character) == 1 ? x + width : 0
}

function draw(x, y, character) {
  if (reverse) box(x, y, width, height)
  if (underline) box(x, y + height - 1, width, 1)
  if (character in eighths) box(x, y + height - 2 * eighths[character], width, 2 * eighths[character])
  else if (character == "▓" || character == "▒" || character == "░") box(x, y, width, height)
  else if (character in braille) {
    dots(x + 2, y, int(braille[character] / 5)); dots(x + 6, y, braille[character] % 5)
  }
  else if (character == "─") box(x, y + 8, width, 1)
  else if (character == "━") box(x, y + 6, width, 4)
  else if (character == "╸") box(x, y + 6, width / 2, 4)
  else if (character != " ") letter(x, y, character)
}

{
  x = margin
  for (rest = $0; rest != ""; rest = substr(rest, RLENGTH + 1)) {
    if (match(rest, /^\033\[[0-9;]*m/)) { set_style(substr(rest, 3, RLENGTH - 3)); continue }
    match(rest, /^.[\200-\277]*/)
    draw(x, margin + (NR - 1) * height, substr(rest, 1, RLENGTH))
    x += width
  }
}

END {
  printf "<svg xmlns=\"http://www.w3.org/2000/svg\" viewBox=\"0 0 %d %d\" font-size=\"13.3\"", \
    columns * width + 2 * margin, rows * height + 2 * margin
  print " font-family=\"DejaVu Sans Mono,Menlo,Liberation Mono,Courier New,monospace\">"
  print "<rect width=\"100%\" height=\"100%\" rx=\"8\" fill=\"" paper "\"/>"
  for (i = 1; i <= boxes; i++) {
    if (!(colour[i] in path)) colours[++colour_count] = colour[i]
    path[colour[i]] = path[colour[i]] "M" left[i] " " top[i] "h" wide[i] "v" tall[i] "h-" wide[i] "z"
  }
  for (i = 1; i <= colour_count; i++) {
    print "<path shape-rendering=\"crispEdges\" fill=\"" colours[i] "\" d=\"" path[colours[i]] "\"/>"
  }
  for (i = 1; i <= stacks; i++) dashes[stack_ink[i]] = dashes[stack_ink[i]] head[i] "V" stack_foot[i]
  for (ink in dashes) {
    print "<path stroke=\"" ink "\" stroke-width=\"2.5\" stroke-dasharray=\"2.5 1.5\" d=\"" dashes[ink] "\"/>"
  }
  for (i = 1; i <= run_count; i++) {
    print "<text " runs[i] ">" substr(words[runs[i]], length("</tspan>") + 1) "</tspan></text>"
  }
  print "</svg>"
}
