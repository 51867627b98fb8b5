// The key travels only in a header, which is why events and pictures are read with fetch.

export async function request(path, { json, ...options } = {}) {
  const headers = { Authorization: `Bearer ${sessionStorage.getItem("key")}` };
  if (json) {
    headers["Content-Type"] = "application/json";
    Object.assign(options, { method: "POST", body: JSON.stringify(json) });
  }
  const response = await fetch(`api/v1/${path}`, { ...options, headers });
  if (response.ok) return response;
  const { detail } = await response.json().catch(() => ({}));
  const message = typeof detail === "string" ? detail : `The server answered ${response.status}.`;
  throw Object.assign(new Error(message), { status: response.status });
}

export const call = async (path, options) => (await request(path, options)).json();

export function listDocuments(filter, cursor) {
  return call(`documents?${new URLSearchParams({ limit: 50, ...filter, ...(cursor && { cursor }) })}`);
}

export async function* progress(ids, signal) {
  const response = await request(`documents/stream?documentIds=${ids.join(",")}`, { signal });
  const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
  let unfinished = "";
  for (let part = await reader.read(); !part.done; part = await reader.read()) {
    const events = (unfinished + part.value).split(/\r?\n\r?\n/);
    unfinished = events.pop();
    for (const event of events) {
      if (/^event: ?progress/m.test(event)) yield JSON.parse(event.match(/(?:^|\n)data:([^\n]*)/)[1]);
    }
  }
}
