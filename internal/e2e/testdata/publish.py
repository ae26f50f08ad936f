"""Publishes each line of standard input, "ROUTING_KEY BODY", as pika does by default: with no properties."""
import sys

import pika

url, exchange = sys.argv[1:]
with pika.BlockingConnection(pika.URLParameters(url)) as connection:
    channel = connection.channel()
    channel.confirm_delivery()
    for line in sys.stdin:
        key, body = line.rstrip("\n").split(" ", 1)
        channel.basic_publish(exchange, key, body.encode(), mandatory=True)
