// Confidence in words. Even the highest band promises nothing about facts.

const HIGH = 0.6;
const BANDS = {
  low: { name: "Low confidence", advice: "This translation may well be wrong. Do not rely on it." },
  moderate: { name: "Moderate confidence", advice: "Parts may be wrong or missing. Check it against the glosses." },
  high: { name: "High confidence", advice: "It can still be wrong. Check names, numbers and negations." },
};

// A translation with some other cause for doubt is never called high.
export function band(confidence, low, doubted) {
  const level = confidence < low ? "low" : confidence < HIGH || doubted ? "moderate" : "high";
  // Rounded down, so that the figure never seems to belong to a higher band.
  return { level, figure: (Math.floor(confidence * 100) / 100).toFixed(2), ...BANDS[level] };
}
