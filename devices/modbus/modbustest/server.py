"""Serves units 1 and 2 with pymodbus, on loopback or on the serial port that is named.

It prints "ready ADDRESS", and then each write as "UNIT FUNCTION ADDRESS VALUES". Any other unit is silent.
"""

import asyncio
import sys

from pymodbus.constants import ExcCodes
from pymodbus.server import ModbusSerialServer, ModbusTcpServer
from pymodbus.simulator import DataType, SimData, SimDevice

REFUSED_VALUE = 999
WRITE_REGISTER = 6
# This register can be written only with the function for several.
PICKY_ADDRESS = 9


def unit(number: int) -> SimDevice:
    async def watch(function, _start, address, _count, _registers, values):
        if values is None:
            return None
        if values == [REFUSED_VALUE]:
            return ExcCodes.ILLEGAL_VALUE
        if function == WRITE_REGISTER and address == PICKY_ADDRESS:
            return ExcCodes.ILLEGAL_FUNCTION
        print(number, function, address, [int(v) for v in values], flush=True)
        return None

    coils = [SimData(0, values=[False] * 16, datatype=DataType.BITS)]
    discretes = [SimData(0, values=[False, True] + [False] * 14, datatype=DataType.BITS)]
    holdings = [SimData(0, count=10, values=0, datatype=DataType.REGISTERS)]
    inputs = [
        SimData(0, values=100 * number, datatype=DataType.UINT16),
        SimData(1, values=-215, datatype=DataType.INT16),
        SimData(2, values=4_000_000_000, datatype=DataType.UINT32),
        SimData(4, values=-100_000, datatype=DataType.INT32),
        SimData(6, values=230.1, datatype=DataType.FLOAT32),
        SimData(8, values=-5_000_000_000, datatype=DataType.INT64),
        SimData(12, values=1e-3, datatype=DataType.FLOAT64),
        SimData(16, values=[0x5678, 0x1234], datatype=DataType.REGISTERS),
        SimData(18, values=[0x7FC0, 0], datatype=DataType.REGISTERS),
    ]
    return SimDevice(number, simdata=(coils, discretes, holdings, inputs), action=watch)


async def main() -> None:
    units = [unit(1), unit(2)]
    if len(sys.argv) > 1:
        server = ModbusSerialServer(units, port=sys.argv[1], ignore_missing_devices=True)
    else:
        server = ModbusTcpServer(units, address=("127.0.0.1", 0), ignore_missing_devices=True)
    await server.serve_forever(background=True)
    address = sys.argv[1] if len(sys.argv) > 1 else f"127.0.0.1:{server.transport.sockets[0].getsockname()[1]}"
    print("ready", address, flush=True)
    await asyncio.to_thread(sys.stdin.read)


asyncio.run(main())
