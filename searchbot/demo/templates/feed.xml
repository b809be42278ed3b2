<?xml version="1.0" encoding="utf-8"?>
<feed xmlns="http://www.w3.org/2005/Atom">
<id>{{ origin }}/</id>
<title>{{ publisher.name }}</title>
<link href="{{ origin }}/"/>
<link rel="self" href="{{ origin }}{{ publisher.feed }}"/>
<updated>{{ articles[0].published.isoformat() }}</updated>
{% for article in articles %}
<entry>
<id>{{ origin }}{{ article.path }}</id>
<title>{{ article.title }}</title>
<link href="{{ origin }}{{ article.path }}"/>
<author><name>{{ article.author }}</name></author>
<published>{{ article.published.isoformat() }}</published>
<updated>{{ article.published.isoformat() }}</updated>
</entry>
{% endfor %}
</feed>
