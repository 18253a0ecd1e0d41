// Users' text enters the page only as textContent.
const { photos, cells } = JSON.parse(document.getElementById("data").textContent);
const make = (tag, properties) => Object.assign(document.createElement(tag), properties);
const labelOf = (index) => document.querySelectorAll("#matrix tbody th")[index].textContent;

function addPicture(figure, number) {
  const [name, picture] = photos[number];
  if (picture) figure.prepend(make("img", { src: picture, alt: name }));
  return figure;
}

function card([number, confidence]) {
  const figure = make("figure"), caption = make("figcaption");
  caption.append(
    make("span", { textContent: `${Math.round(100 * confidence)}% sure` }),
    make("span", { textContent: photos[number][0], className: "file" }),
  );
  figure.append(caption);
  return addPicture(figure, number);
}

function showCell(key) {
  const [row, column] = key.split(","), panel = document.getElementById("cell"), listed = cells[key];
  const button = document.querySelector(`#matrix [data-cell="${key}"]`);
  document.querySelector("[aria-current]")?.removeAttribute("aria-current");
  button.setAttribute("aria-current", "true");
  panel.querySelector("h3").textContent = `Labelled ${labelOf(row)}, answered ${labelOf(column)}`;
  const pictured = listed.filter(([number]) => photos[number][1]).length;
  panel.querySelector("p").textContent =
    `Tests: ${button.textContent}. Photos listed: ${listed.length}.` +
    (pictured < listed.length ? " Some have no picture, to keep this file small." : "");
  panel.querySelector(".cards").replaceChildren(...listed.map(card));
  panel.hidden = false;
  panel.scrollIntoView({ block: "nearest" });
}

for (const figure of document.querySelectorAll("[data-photo]")) addPicture(figure, figure.dataset.photo);
document.addEventListener("click", (event) => {
  const button = event.target.closest("[data-cell]");
  if (button) showCell(button.dataset.cell);
});
