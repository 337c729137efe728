// The first message opens the graph, and each later one is a step of it.
import { openGraph } from "./graph.js";

/** @type {import("./graph.js").Graph} */
let graph;

onmessage = async ({ data }) => {
  try {
    if (graph)
      return postMessage(await graph[data[0] === "tick" ? "tick" : "frame"](data[1], data[2], data[3]));
    graph = await openGraph(data[0], data[1]);
    postMessage({});
  } catch (error) {
    postMessage({ error: String(error) });
  }
};
