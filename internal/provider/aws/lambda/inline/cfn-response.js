// Sends a custom resource's answer. anneal puts this module beside inline code.
"use strict";

const PAUSES = [0, 200, 500, 1000, 2000, 4000]; // milliseconds before each try
const TIMEOUT = 10000;

exports.SUCCESS = "SUCCESS";
exports.FAILED = "FAILED";

/**
 * Answers the event and ends the invocation, or rejects. It never logs the URL or the data.
 * @param {{ResponseURL: string, StackId: string, RequestId: string, LogicalResourceId: string}} event
 * @param {{logStreamName: string, done?: () => void}} context
 * @param {string} status
 * @param {object} [data]
 * @param {string} [physicalResourceId]
 * @param {boolean} [noEcho]
 * @param {string} [reason]
 * @returns {Promise<void>}
 */
exports.send = async function (event, context, status, data, physicalResourceId, noEcho, reason) {
  const body = JSON.stringify({
    Status: status,
    Reason: reason || `its log is the stream ${context.logStreamName}`,
    PhysicalResourceId: physicalResourceId || context.logStreamName,
    StackId: event.StackId,
    RequestId: event.RequestId,
    LogicalResourceId: event.LogicalResourceId,
    NoEcho: Boolean(noEcho),
    Data: data,
  });
  let failure;
  for (const pause of PAUSES) {
    await new Promise((resolve) => setTimeout(resolve, pause));
    let code;
    try {
      code = await put(event.ResponseURL, body);
    } catch (error) {
      failure = error.code || error.name; // its text may hold the URL
      continue;
    }
    if (code < 300) {
      console.log(`cfn-response: answered ${status}`);
      if (context.done) context.done();
      return;
    }
    failure = `HTTP ${code}`;
    if (code < 500 && code !== 408 && code !== 429) break;
  }
  throw new Error(`cfn-response could not send the answer: ${failure}`);
};

/**
 * @param {string} url
 * @param {string} body
 * @returns {Promise<number>} the reply's status
 */
function put(url, body) {
  return new Promise((resolve, reject) => {
    // The URL is signed for no content type.
    const headers = { "content-type": "", "content-length": Buffer.byteLength(body) };
    const request = require(url.startsWith("https:") ? "https" : "http").request(url, { method: "PUT", headers, timeout: TIMEOUT });
    request.on("response", (response) => resolve(response.resume().statusCode));
    request.on("timeout", () => request.destroy());
    request.on("error", reject);
    request.end(body);
  });
}
