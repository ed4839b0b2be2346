<mediawiki xmlns="http://www.mediawiki.org/xml/export-0.11/">
<siteinfo><namespaces><namespace key="1">Talk</namespace></namespaces></siteinfo>
<page><title>Mercury (planet)</title><ns>0</ns><revision><text>'''Mercury''' is the [[planet]] nearest the [[Sun]], in a quick [[orbit]].&lt;!-- [[Hidden]] --&gt;[[File:Mercury.png|thumb]] [[de:Merkur]] [[Category:Planets]]</text></revision></page>
<page><title>Mercury (element)</title><ns>0</ns><revision><text>A liquid [[metal]] once used in a [[thermometer]]. [[Category:Metals|Mercury]]</text></revision></page>
<page><title>Mercury</title><ns>0</ns><revision><text>'''Mercury''' may be:
* [[Mercury (planet)]], near the [[Sun]]
* [[Mercury (element)]]
{{disambiguation}}</text></revision></page>
<page><title>Quicksilver</title><ns>0</ns><revision><text>#REDIRECT [[Mercury (element)]]</text></revision></page>
<page><title>Mercury poisoning</title><ns>0</ns><revision><text>#redirect [[Mercury (element)#Toxicity]]</text></revision></page>
<page><title>Thermometer</title><ns>0</ns><revision><text>It may hold [[Mercury (element)|liquid silver]].</text></revision></page>
<page><title>Orbit</title><ns>0</ns><revision><text>The path of a [[planet]].</text></revision></page>
<page><title>Category:Metals</title><ns>14</ns><revision><text>See [[Alloy]]. [[Category:Materials]]</text></revision></page>
<page><title>Talk:Orbit</title><ns>1</ns><revision><text>[[Gossip]]</text></revision></page>
<page><title>電腦</title><ns>0</ns><revision><text>#重定向 [[电子计算机]]</text></revision></page>
<page><title>电子计算机</title><ns>0</ns><revision><text>一种运行[[软件|-{zh-hans:软件程序;zh-hant:軟體}-]]的机器。[[分類:機器]]</text></revision></page>
<page><title>苹果 (消歧义)</title><ns>0</ns><revision><text>*[[苹果公司]]
*[[蘋果 (水果)]]
{{消歧义}}</text></revision></page>
</mediawiki>
