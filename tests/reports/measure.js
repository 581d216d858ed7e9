// Everything wrong with the text of a report's charts, as the browser draws it.
() => {
  const faults = [];
  const page = document.documentElement;
  if (page.scrollWidth > page.clientWidth) faults.push(`the page is ${page.scrollWidth} px wide`);
  const brightness = (colour) => {
    const [red, green, blue] = colour.match(/[\d.]+/g).map((part) => (part / 255) ** 2.2);
    return 0.2126 * red + 0.7152 * green + 0.0722 * blue + 0.05;
  };
  const paper = brightness(getComputedStyle(document.body).backgroundColor);
  for (const figure of document.querySelectorAll("figure")) {
    const say = (fault) => faults.push(`${figure.querySelector("h3").textContent}: ${fault}`);
    const frame = figure.querySelector(".drawing");
    if (frame.scrollWidth > frame.clientWidth + 1) say(`it needs ${frame.scrollWidth} px`);
    const texts = [...figure.querySelectorAll("svg text")].filter(
      (text) => text.textContent && getComputedStyle(text).opacity !== "0",
    );
    texts.forEach((text, index) => {
      const style = getComputedStyle(text);
      const { a, b } = text.getScreenCTM();
      const size = parseFloat(style.fontSize) * Math.hypot(a, b);
      if (size < 10) say(`"${text.textContent}" is ${size.toFixed(1)} px`);
      const ink = brightness(style.fill);
      if (Math.max(ink / paper, paper / ink) < 4.5) say(`"${text.textContent}" is faint`);
      const one = text.getBoundingClientRect();
      for (const rival of texts.slice(0, index)) {
        const other = rival.getBoundingClientRect();
        const across = Math.min(one.right, other.right) - Math.max(one.left, other.left);
        const down = Math.min(one.bottom, other.bottom) - Math.max(one.top, other.top);
        // A text's box is a little larger than its letters.
        if (across > 2 && down > 2) say(`"${text.textContent}" covers "${rival.textContent}"`);
      }
    });
  }
  return faults;
}
