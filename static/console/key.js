// A sign-in's key. Unlike its cookie, this is out of reach of other servers on the same host.

const admitted = document.querySelector("a[data-key]");
if (admitted) {
  localStorage.signInKey = admitted.dataset.key;
  location.replace(admitted.href);
}
for (const field of document.getElementsByName("key")) field.value = key();

export function key() {
  return localStorage.signInKey ?? "none";
}
