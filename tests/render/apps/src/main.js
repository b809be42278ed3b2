// A single-page app with real paths. Each page comes from /api/NAME.json, through a chunk that is loaded late.
import { createApp, h } from "vue";
import { createRouter, createWebHistory, RouterView } from "vue-router";

const routes = [
  { path: "/old/:name", redirect: (to) => `/${to.params.name}` },
  { path: "/:name?", component: () => import("./page.js") },
];
createApp({ render: () => h(RouterView) }).use(createRouter({ history: createWebHistory(), routes })).mount("#app");
