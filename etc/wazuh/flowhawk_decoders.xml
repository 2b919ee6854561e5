<!-- Copy to /var/ossec/etc/decoders/ on the Wazuh manager.
     The stock JSON decoder is not tried on lines that have a syslog program name. -->
<decoder name="flowhawk">
  <program_name>^flowhawk$</program_name>
  <plugin_decoder>JSON_Decoder</plugin_decoder>
</decoder>
