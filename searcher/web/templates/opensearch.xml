<?xml version="1.0" encoding="UTF-8"?>
<OpenSearchDescription xmlns="http://a9.com/-/spec/opensearch/1.1/">
  <ShortName>{{ title[:16] }}</ShortName>
  <Description>Search with {{ title[:200] }}</Description>
  <InputEncoding>UTF-8</InputEncoding>
  <Image type="image/svg+xml">{{ base }}/static/firkin.svg</Image>
  <Url type="text/html" method="get" template="{{ base }}/?q={searchTerms}"/>
  <Url type="application/x-suggestions+json" method="get" template="{{ base }}/api/complete?q={searchTerms}"/>
  <Url type="application/opensearchdescription+xml" rel="self" template="{{ base }}/opensearch.xml"/>
</OpenSearchDescription>
