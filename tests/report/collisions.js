// Lists the labels in the page's figures that leave their figure or lie on one another.
() => {
  const corners = (text) => {
    const { x, y, width, height } = text.getBBox();
    // A line of text has empty space above and below its letters.
    const [top, bottom] = [y + 0.2 * height, y + 0.85 * height];
    return [[x, top], [x + width, top], [x + width, bottom], [x, bottom]].map(([a, b]) =>
      new DOMPoint(a, b).matrixTransform(text.getScreenCTM()));
  };
  const apart = (one, other) => [0, 1].some((i) => {
    const along = (p) => p.x * (one[i + 1].x - one[i].x) + p.y * (one[i + 1].y - one[i].y);
    const [a, b] = [one.map(along), other.map(along)];
    return Math.max(...a) <= Math.min(...b) || Math.max(...b) <= Math.min(...a);
  });
  const found = [];
  for (const figure of document.querySelectorAll("figure")) {
    const frame = figure.querySelector("svg").getBoundingClientRect();
    const texts = [...figure.querySelectorAll("text")].filter((text) => text.textContent.trim());
    const boxes = texts.map(corners);
    boxes.forEach((box, i) => {
      const name = `${figure.id}: ${texts[i].textContent}`;
      if (box.some((p) => p.x < frame.left || p.x > frame.right || p.y < frame.top || p.y > frame.bottom)) {
        found.push(`${name} is clipped`);
      }
      for (let j = 0; j < i; j++) {
        if (!apart(box, boxes[j]) && !apart(boxes[j], box)) found.push(`${name} overlaps ${texts[j].textContent}`);
      }
    });
  }
  return found;
}
