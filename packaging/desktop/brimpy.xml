<?xml version="1.0" encoding="UTF-8"?>
<!-- The names are those that Wireshark registers, so that both programs are offered for one file. -->
<mime-info xmlns="http://www.freedesktop.org/standards/shared-mime-info">
  <mime-type type="application/vnd.tcpdump.pcap">
    <comment>Packet capture (pcap)</comment>
    <magic>
      <match type="big32" offset="0" value="0xa1b2c3d4"/>
      <match type="little32" offset="0" value="0xa1b2c3d4"/>
      <match type="big32" offset="0" value="0xa1b23c4d"/>
      <match type="little32" offset="0" value="0xa1b23c4d"/>
    </magic>
    <glob pattern="*.pcap"/>
    <glob pattern="*.pcap.gz"/>
    <glob pattern="*.pcap.zst"/>
  </mime-type>
  <mime-type type="application/x-pcapng">
    <comment>Packet capture (pcapng)</comment>
    <magic>
      <match type="big32" offset="0" value="0x0a0d0d0a">
        <match type="big32" offset="8" value="0x1a2b3c4d"/>
        <match type="little32" offset="8" value="0x1a2b3c4d"/>
      </match>
    </magic>
    <glob pattern="*.pcapng"/>
    <glob pattern="*.pcapng.gz"/>
    <glob pattern="*.pcapng.zst"/>
  </mime-type>
</mime-info>
