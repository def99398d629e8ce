// Zooming, searching and hovering. A frame is an <svg> that clips its label. Names are only ever
// read and written as text.
'use strict';
const frames = [...document.querySelectorAll('.frame')].map(element => ({
  element,
  left: parseFloat(element.getAttribute('x')),
  width: parseFloat(element.getAttribute('width')),
  y: Number(element.getAttribute('y')),
  name: element.querySelector('text').textContent,
}));
const byId = id => document.getElementById(id);
const frameAt = event => frames.find(frame => frame.element === event.target.closest('.frame'));
const EPSILON = 1e-5;

function zoom(focus) {
  const right = focus.left + focus.width;
  for (const frame of frames) {
    const middle = frame.left + frame.width / 2;
    const isAbove = frame.y <= focus.y && middle > focus.left && middle < right;
    const isBelow = frame.y > focus.y && frame.left < focus.left + EPSILON &&
        frame.left + frame.width > right - EPSILON;
    const width = isBelow ? 100 : 100 * frame.width / focus.width;
    frame.element.classList.toggle('hidden', !isAbove && !isBelow);
    frame.element.classList.toggle('below', isBelow);
    frame.element.classList.toggle('narrow', width < 1.5);
    frame.element.setAttribute('x', `${isBelow ? 0 : 100 * (frame.left - focus.left) / focus.width}%`);
    frame.element.setAttribute('width', `${width}%`);
  }
  byId('reset').classList.toggle('hidden', focus === frames[0]);
}

// What is typed is tried as plain text too, since names are full of brackets.
function search(text) {
  let pattern = null;
  try {
    pattern = new RegExp(text, 'i');
  } catch {}
  let share = 0;
  let coveredUntil = -1;
  for (const frame of frames) {
    const matches = text !== '' && frame !== frames[0] &&
        (frame.name.includes(text) || Boolean(pattern?.test(frame.name)));
    frame.element.classList.toggle('match', matches);
    if (matches && frame.left + frame.width / 2 > coveredUntil) {
      share += frame.width;
      coveredUntil = frame.left + frame.width;
    }
  }
  byId('matched').textContent = text ? `Matched: ${share.toFixed(1)}%` : '';
}

byId('frames').addEventListener('click', event => zoom(frameAt(event) ?? frames[0]));
byId('frames').addEventListener('mouseover', event => {
  byId('details').textContent = frameAt(event)?.element.querySelector('title').textContent ?? '';
});
byId('reset').addEventListener('click', () => zoom(frames[0]));
byId('search').addEventListener('input', event => search(event.target.value));
document.addEventListener('keydown', event => {
  if ((event.ctrlKey || event.metaKey) && event.key === 'f') {
    event.preventDefault();
    byId('search').focus();
  } else if (event.key === 'Escape') {
    byId('search').value = '';
    search('');
    zoom(frames[0]);
  }
});

// A graph that is taller than the window opens at its root, and slides under the header.
const fullHeight = Number(document.documentElement.getAttribute('height'));
let hiddenAbove = fullHeight;
function slide(pixels) {
  const height = Math.min(fullHeight, innerHeight);
  hiddenAbove = Math.max(0, Math.min(hiddenAbove + pixels, fullHeight - height));
  document.documentElement.setAttribute('height', height);
  byId('frames').setAttribute('y', -hiddenAbove);
}
addEventListener('wheel', event => slide(event.deltaY));
addEventListener('resize', () => slide(0));
addEventListener('keydown', event => slide({ArrowUp: -51, ArrowDown: 51}[event.key] ?? 0));
slide(0);
