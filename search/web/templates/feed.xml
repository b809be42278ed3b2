<?xml version="1.0" encoding="utf-8"?>
<feed xmlns="http://www.w3.org/2005/Atom">
  <id>{{ id }}</id>
  <title type="text">{{ settings.title }}{% if asked.query != "*" %}: {{ asked.q }}{% for name, value in asked.filters.items() %} {{ name }}:{{ value }}{% endfor %}{% endif %}</title>
  <updated>{{ updated.isoformat() }}</updated>
  <author><name>{{ settings.title }}</name></author>
  <link rel="self" type="application/atom+xml" href="{{ base }}{{ asked.href('feed.atom') }}"/>
  <link rel="alternate" type="text/html" href="{{ base }}{{ asked.but(sort='newest').href() }}"/>
  {% for entry in entries %}
  {% set hit = entry.hit %}
  <entry>
    <id>{{ entry.id }}</id>
    <title type="text">{{ hit.title or hit.url|readable }}</title>
    <link rel="alternate" href="{{ hit.url|opened_at(base) }}"/>
    <updated>{{ entry.updated.isoformat() }}</updated>
    {% if hit.published %}
    <published>{{ hit.published.isoformat() }}</published>
    {% endif %}
    {% for name in entry.authors or [source_title(hit.source) or hit.url|site] %}
    <author><name>{{ name }}</name></author>
    {% endfor %}
    <summary type="text">{{ hit.snippet }}</summary>
  </entry>
  {% endfor %}
</feed>
