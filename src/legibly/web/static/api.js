// Talking to the server. Every failure becomes an Error whose message is for people.

export async function request(path, options) {
  const response = await fetch(path, options).catch(() => {
    throw new Error("Legibly does not answer. Is it still running?");
  });
  if (!response.ok) throw Object.assign(new Error(await response.text()), { response });
  return response;
}

export const json = async (path, options) => (await request(path, options)).json();

export const about = await json("about");
