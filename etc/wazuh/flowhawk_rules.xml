<!-- Copy to /var/ossec/etc/rules/ on the Wazuh manager. Change the ids if you already use 109460 to 109465. -->
<group name="flowhawk,ids,">
  <rule id="109460" level="3">
    <decoded_as>flowhawk</decoded_as>
    <field name="event.dataset" type="pcre2">^flowhawk\.alert$</field>
    <description>flowhawk: $(message)</description>
  </rule>

  <rule id="109461" level="5">
    <if_sid>109460</if_sid>
    <field name="flowhawk.phase" type="pcre2">^start$</field>
    <field name="event.severity" type="pcre2">^21$</field>
    <description>flowhawk: $(message)</description>
  </rule>

  <rule id="109462" level="7">
    <if_sid>109460</if_sid>
    <field name="flowhawk.phase" type="pcre2">^start$</field>
    <field name="event.severity" type="pcre2">^47$</field>
    <description>flowhawk: $(message)</description>
  </rule>

  <rule id="109463" level="10">
    <if_sid>109460</if_sid>
    <field name="flowhawk.phase" type="pcre2">^start$</field>
    <field name="event.severity" type="pcre2">^73$</field>
    <description>flowhawk: $(message)</description>
  </rule>

  <rule id="109464" level="13">
    <if_sid>109460</if_sid>
    <field name="flowhawk.phase" type="pcre2">^start$</field>
    <field name="event.severity" type="pcre2">^99$</field>
    <description>flowhawk: $(message)</description>
  </rule>

  <rule id="109465" level="3">
    <if_sid>109461</if_sid>
    <field name="flowhawk.test" type="pcre2">^true$</field>
    <description>flowhawk: test alert</description>
  </rule>
</group>
