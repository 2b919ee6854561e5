"""Where packets come from: the kernel ring, and pcap and pcapng files."""
