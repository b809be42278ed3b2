import { h, ref } from "vue";
import { RouterLink, useRoute } from "vue-router";
import "./page.css";

export default {
  setup() {
    const page = ref({ title: "", text: "Loading...", links: [] });
    fetch(`/api/${useRoute().params.name || "home"}.json`).then(async (response) => {
      page.value = response.ok ? await response.json() : { title: "Not found", text: "We have no such page.", links: [] };
      document.title = page.value.title;
    });
    return () => [
      h("main", [h("h1", page.value.title), h("img", { src: "/photo.png" }), h("p", page.value.text)]),
      h("nav", page.value.links.map((to) => h(RouterLink, { to }, () => "more"))),
    ];
  },
};
