<?xml version="1.0" encoding="utf-8"?>
<OpenSearchDescription xmlns="http://a9.com/-/spec/opensearch/1.1/">
  <ShortName>{{ settings.title[:16] }}</ShortName>
  <Description>{{ _("Search %(title)s", title=settings.title[:900]) }}</Description>
  <InputEncoding>UTF-8</InputEncoding>
  <Image type="image/svg+xml" width="16" height="16">{{ base }}static/icon.svg</Image>
  <Url type="text/html" template="{{ base }}search?q={searchTerms}"/>
  <Url type="application/atom+xml" template="{{ base }}feed.atom?q={searchTerms}"/>
  <Url type="application/json" template="{{ base }}api/search?counts=false&amp;limit={count}&amp;q={searchTerms}"/>
  <Url type="application/x-suggestions+json" template="{{ base }}api/complete?format=opensearch&amp;q={searchTerms}"/>
  <Url type="application/opensearchdescription+xml" rel="self" template="{{ base }}opensearch.xml"/>
</OpenSearchDescription>
