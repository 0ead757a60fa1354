/** Small settings that outlast the page, where the browser allows that. */
const remembered = {
  get(name) {
    try {
      return localStorage.getItem(`reasonav.${name}`) ?? this[name];
    } catch {
      return this[name];
    }
  },

  set(name, value) {
    try {
      localStorage.setItem(`reasonav.${name}`, value);
    } catch {
      this[name] = value;
    }
  },
};

/** The token is taken out of the address, so that it is not passed on with a link or a screenshot. */
function takeToken() {
  const token = address.read().get("token");
  if (!token) return false;
  remembered.set("token", token);
  address.write({ token: null });
  return true;
}

/** Has the server set the cookie that reading needs, and says whether it did. */
async function enter() {
  const headers = { "Authorization": `Bearer ${remembered.get("token")}` };
  const response = await fetch("/api/enter", { method: "POST", headers }).catch(() => null);
  if (response?.ok) remembered.set("token", await response.text());
  return Boolean(response?.ok);
}

/** Calls one of the server's actions. A refusal is thrown, with its reason. */
async function ask(action, body) {
  const headers = { "Authorization": `Bearer ${remembered.get("token")}`, "Content-Type": "application/json" };
  const response = await fetch(`api/${action}`, { method: "POST", headers, body: JSON.stringify(body) }).catch(() => {
    throw new Error("the server does not answer; start it again, and open the address that it prints");
  });
  if (!response.ok) throw new Error(await response.text());
  return response.json();
}

takeToken();
// The server may have been started again, with another token.
addEventListener("hashchange", () => takeToken() && enter());
