// Carries rendered documents to Python, and edits back. Every decision is Python's.
"use strict";

const { ApiObject, App, Chart, DependencyGraph, YamlOutputType } = require("cdk8s");

/** @typedef {import("constructs").IConstruct} Construct */
/** @typedef {import("cdk8s").Chart} AnyChart */
/** @typedef {{ construct: import("cdk8s").ApiObject, document: any, sealed: boolean }} Rendered */

const { synth, synthYaml } = App.prototype;
const { toJson } = Chart.prototype;

/** @type {WeakMap<Construct, Bridge>} by the root of the tree */
const bridges = new WeakMap();
/** @type {Map<Construct, number>} */
const handles = new Map();
/** @type {Map<Construct, () => any[]>} what a chart's toJson does while its app is synthesized */
const answers = new Map();
/** @type {WeakSet<any[]>} copies that no other document shares */
const ownLists = new WeakSet();
/** @type {Set<Construct>} apps that are being written object by object, and had no call */
const unedited = new Set();

class Bridge {
  /** @type {unknown[]} */
  objects = [];

  /** Some objects of the request that is being decided. @param {[number, number]} range */
  read([start, end]) {
    return JSON.stringify(this.objects.slice(start, end));
  }

  /** Null where cdk8s would write the app with no edits. @param {Construct} construct */
  handle(construct) {
    if (isPastEditing(construct.node.root)) return null;
    bridges.set(construct.node.root, this);
    if (!handles.has(construct)) handles.set(construct, handles.size);
    return handles.get(construct);
  }

  /** @param {any} query a NodeTaintQuery, a NodeLabelQuery or a LabelSelector of cdk8s-plus */
  readQuery(query) {
    return JSON.stringify(query._toKube());
  }

  /** @param {import("cdk8s").App} app */
  preview(app) {
    /** @type {Set<any>} */
    const workloads = new Set();
    const prepare = () => {
      renderWithoutTrace(app, workloads); // a validation may render,
      // Unlike cdk8s's own pass, this adds no dependencies, which would reorder a later synth.
      if (app.node.findAll().flatMap(({ node }) => node.validate()).length) validate(app);
      renderWithoutTrace(app, workloads); // and may make workloads
    };
    try {
      prepare();
      const charts = new Map(app.charts.map((chart) => [chart, renderChart(chart, prepare)]));
      exchange(this, app, charts, "preview");
    } finally {
      for (const workload of workloads) delete workload._toPodSpec;
    }
  }

  /** The objects of a construct whose chart is not being rendered. @param {Construct} construct */
  render(construct) {
    /** @type {Set<any>} */
    const workloads = new Set();
    try {
      renderWithoutTrace(construct, workloads);
      const objects = construct.node.findAll().filter((child) => child instanceof ApiObject);
      return JSON.stringify(objects.map((object) => [object.node.path, object.toJson()]));
    } finally {
      for (const workload of workloads) delete workload._toPodSpec;
    }
  }

  /** Python overrides this. @param {string} request @returns {string} */
  decide(request) {
    throw new Error(`no one answers a request of ${request.length} characters`);
  }

  /** Python overrides this, to learn of an error before it is thrown. @param {string} message */
  failing(message) {}
}

/** Whether cdk8s is rendering with no `Chart.toJson` of ours to come. @param {Construct} app */
function isPastEditing(app) {
  if (handles.size > 0) return unedited.has(app);
  // A synth that began before this file was loaded shows only on the stack.
  const limit = Error.stackTraceLimit;
  Error.stackTraceLimit = Infinity;
  const { stack = "" } = new Error();
  Error.stackTraceLimit = limit;
  return stack.includes("._synthChart ") || (isByObject(app) && stack.includes(".synth "));
}

/** @param {any} app */
function isByObject(app) {
  return app.yamlOutputType === YamlOutputType.FOLDER_PER_CHART_FILE_PER_RESOURCE;
}

/**
 * cdk8s-plus appends to a workload's `scheduling` as it renders `spread=True`. Give it a copy.
 * @param {Construct} app @param {Set<any>} workloads gains each one that is to be restored
 */
function renderWithoutTrace(app, workloads) {
  for (const workload of /** @type {any[]} */ (app.node.findAll())) {
    const { _toPodSpec } = workload;
    if (!_toPodSpec || !workload.scheduling || workloads.has(workload)) continue;
    workloads.add(workload);
    workload._toPodSpec = () => {
      const scheduling = Object.create(workload.scheduling);
      for (const [name, value] of Object.entries(workload.scheduling)) {
        if (Array.isArray(value)) scheduling[name] = [...value];
      }
      return _toPodSpec.call(Object.create(workload, { scheduling: { value: scheduling } }));
    };
  }
}

/**
 * Has cdk8s validate the app and resolve its dependencies, by rendering a chart of no objects.
 * @param {Construct} construct
 */
function validate(construct) {
  toJson.call({ node: { scope: construct, findAll: () => [] } });
}

/** A chart's objects, in cdk8s's order. @param {AnyChart} chart @returns {Rendered[]} */
function renderObjects(chart, sealed = false) {
  return /** @type {any[]} */ (new DependencyGraph(chart.node).topology())
    .filter((child) => child instanceof ApiObject && Chart.of(child) === chart)
    .map((construct) => ({ construct, document: construct.toJson(), sealed }));
}

/** @param {Rendered[]} rendered */
function documentsOf(rendered) {
  return rendered.map(({ document }) => document);
}

/** Goes through a Python override, which may add to the chart. @param {AnyChart} chart */
function renderChart(chart, prepare = () => validate(chart)) {
  /** @type {Rendered[] | undefined} */
  let rendered;
  answers.set(chart, () => {
    prepare();
    rendered = renderObjects(chart);
    return documentsOf(rendered);
  });
  try {
    chart.toJson();
  } finally {
    answers.delete(chart);
  }
  return rendered ?? renderObjects(chart, true);
}

/** jsii defines an override on the instance for good. @param {AnyChart} chart */
function renderEachObject(chart) {
  return renderObjects(chart).map((object) => {
    return { ...object, sealed: Object.hasOwn(object.construct, "toJson") };
  });
}

/**
 * @param {Bridge} bridge @param {Construct} root
 * @param {Map<AnyChart, Rendered[]>} charts @param {string} purpose
 */
function exchange(bridge, root, charts, purpose) {
  const objects = [...charts.values()].flat();
  const tree = /** @type {any[]} */ (root.node.findAll());
  const request = {
    purpose,
    handles: tree
      .filter((construct) => handles.has(construct))
      .map((construct) => [handles.get(construct), construct.node.path]),
    charts: tree
      .filter((construct) => construct instanceof Chart)
      .map((chart) => [chart.node.path, charts.has(chart)]),
  };
  bridge.objects = objects.map(({ construct, document, sealed }) => {
    return [construct.node.path, document, sealed];
  });
  const { error, edits, uses } = JSON.parse(bridge.decide(JSON.stringify(request)));
  bridge.objects = [];
  if (error) {
    bridge.failing(error);
    throw new Error(error);
  }
  const parsed = edits.map((/** @type {string} */ edit) => JSON.parse(edit));
  const edited = new Set();
  for (const [index, edit] of uses) {
    // Documents may share a value, but YAML would alias one that a document holds twice.
    const [location, position, value] = edited.has(index) ? JSON.parse(edits[edit]) : parsed[edit];
    objects[index].document = put(objects[index].document, location, position, value);
    edited.add(index);
  }
}

/**
 * A copy of `node` with one key set, or removed for null. Parts of a document can be shared.
 * @param {any} node @param {any[]} location @param {number} position @param {any} value
 * @returns {any}
 */
function put(node, location, position, value, depth = 0) {
  const key = location[depth];
  if (depth < location.length - 1) {
    const copy = Array.isArray(node) ? ownList(node) : { ...node };
    copy[key] = put(node[key], location, position, value, depth + 1);
    return copy;
  }
  const names = Object.keys(node).filter((name) => name !== key);
  if (value !== null) names.splice(position, 0, key);
  return Object.fromEntries(names.map((name) => [name, name === key ? value : node[name]]));
}

/** Copies a list only once, however many of its items are edited. @param {any[]} list */
function ownList(list) {
  const own = ownLists.has(list) ? list : [...list];
  ownLists.add(own);
  return own;
}

/**
 * cdk8s asks for the charts once it has validated the app, and before it writes any file. That is
 * when everything is rendered and edited. It then gets the finished documents.
 * @template T @param {import("cdk8s").App} app @param {() => T} write @param {boolean} byObject
 */
function editThen(app, write, byObject) {
  /** @type {AnyChart[] | undefined} */
  let charts;
  /** @type {Rendered[]} */
  let answering = [];
  const editedCharts = () => {
    charts = app.charts;
    const bridge = bridges.get(app);
    if (!bridge && byObject) unedited.add(app);
    if (!bridge) return charts;
    const render = byObject ? renderEachObject : renderChart;
    const byChart = new Map(charts.map((chart) => [chart, render(chart)]));
    exchange(bridge, app, byChart, "app");
    for (const [chart, rendered] of byChart) answers.set(chart, () => documentsOf(rendered));
    if (byObject) answering = [...byChart.values()].flat().filter(({ sealed }) => !sealed);
    for (const { construct, document } of answering) construct.toJson = () => document;
    return charts;
  };
  try {
    // Only cdk8s sees this stand-in, so a validation that reads `app.charts` sets nothing off.
    const get = () => (charts ? app.charts : editedCharts());
    return write.call(Object.create(app, { charts: { get } }));
  } finally {
    unedited.delete(app);
    for (const chart of charts ?? []) answers.delete(chart);
    for (const { construct } of answering) Reflect.deleteProperty(construct, "toJson");
  }
}

// Calls from Python skip instance properties, so the prototypes are wrapped.
App.prototype.synth = function () {
  return editThen(this, synth, isByObject(this));
};

App.prototype.synthYaml = function () {
  return editThen(this, synthYaml, false);
};

Chart.prototype.toJson = function () {
  const answer = answers.get(this);
  if (answer) return answer();
  validate(this);
  const rendered = renderObjects(this);
  const bridge = bridges.get(this.node.root); // only now: a validation may make the first call
  if (bridge) exchange(bridge, this.node.root, new Map([[this, rendered]]), "chart");
  return documentsOf(rendered);
};

exports.Bridge = Bridge;
