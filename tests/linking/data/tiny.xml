<mediawiki xmlns="http://www.mediawiki.org/xml/export-0.10/" version="0.10" xml:lang="en">
<siteinfo><sitename>Tinypedia</sitename><namespaces><namespace key="14">Category</namespace></namespaces></siteinfo>
<page><title>Zorba River</title><ns>0</ns><revision><text>The '''Zorba River''' flows through [[Quellia]]. Its water floods the forest, and fish swim by its banks.
{{Infobox|mouth=[[Lake Miro]]}}&lt;ref&gt;[[Hidden Source]]&lt;/ref&gt; [[Category:Rivers]] [[de:Zorba]]</text></revision></page>
<page><title>Zorba (company)</title><ns>0</ns><revision><text>'''Zorba''' is a company that sells software. Its shares and profits rose under [[Ana Velkor]], and customers buy its computers.</text></revision></page>
<page><title>Zorba</title><ns>0</ns><revision><text>'''Zorba''' may be:
* [[Zorba River]], water in a forest with fish
* [[Zorba (company)]], which sells software and computers
{{disambig}}</text></revision></page>
<page><title>Quellia</title><ns>0</ns><revision><text>'''Quellia''' is a land of forest and water. Fish swim in the [[Zorba River|Zorba]], which floods its banks. Boats on the [[Zorba river]] reach [[Lake Miro]].</text></revision></page>
<page><title>Ana Velkor</title><ns>0</ns><revision><text>'''Ana Velkor''' sells software and computers to customers of [[Zorba (company)|her company]], whose profits and shares rose. She left the [[Republic of Quellia]]. See [[Zorba]].</text></revision></page>
<page><title>Republic of Quellia</title><ns>0</ns><redirect title="Quellia" /><revision><text>#REDIRECT [[Quellia]]</text></revision></page>
<page><title>Loop</title><ns>0</ns><redirect title="Loop" /><revision><text>#REDIRECT [[Loop]]</text></revision></page>
<page><title>Talk:Quellia</title><ns>1</ns><revision><text>[[Chatter Box]]</text></revision></page>
</mediawiki>
