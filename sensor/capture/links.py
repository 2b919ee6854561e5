"""Link types, numbered as in capture files (tcpdump.org/linktypes.html)."""

LINK_NULL, LINK_ETHERNET, LINK_PPP, LINK_RAW, LINK_LOOP = 0, 1, 9, 101, 108
LINK_COOKED, LINK_COOKED2 = 113, 276

#: Numbers that mean the same header to the decoder as another one does.
ALIASES = {12: LINK_RAW, 14: LINK_RAW, 228: LINK_RAW, 229: LINK_RAW, 50: LINK_PPP, LINK_LOOP: LINK_NULL}
DECODED = frozenset((LINK_NULL, LINK_ETHERNET, LINK_PPP, LINK_RAW, LINK_COOKED, LINK_COOKED2))

#: Hardware types of Linux interfaces (linux/if_arp.h) whose frames have an Ethernet header.
ARPHRD_ETHER, ARPHRD_LOOPBACK = 1, 772
