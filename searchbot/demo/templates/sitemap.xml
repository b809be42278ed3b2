<?xml version="1.0" encoding="utf-8"?>
<urlset xmlns="http://www.sitemaps.org/schemas/sitemap/0.9" xmlns:news="http://www.google.com/schemas/sitemap-news/0.9">
{% for article in articles %}
<url>
<loc>{{ origin }}{{ article.path }}</loc>
<news:news>
<news:publication><news:name>{{ publisher.name }}</news:name><news:language>{{ article.language }}</news:language></news:publication>
<news:publication_date>{{ article.published.isoformat() }}</news:publication_date>
<news:title>{{ article.title }}</news:title>
</news:news>
</url>
{% endfor %}
</urlset>
